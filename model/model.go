// Package model holds the models, one to a file, and the registry through which a program adds
// its own. A model knows no rank, no device and no file.
package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Entry is a registered model.
type Entry struct {
	Build func(*EventSetup) Event
	flags []string
}

var (
	eventModels = map[string]Entry{}
	// optionalFlags apply only to the models that ask for them.
	optionalFlags = []string{"heads", "neighbours", "dropout"}
)

// RegisterEvent makes a model of event streams available as --model name. Call it before
// cli.Main. Flags names those of "heads", "neighbours" and "dropout" that the model heeds; the
// others are refused for it, and without "neighbours" its roots have no slots.
func RegisterEvent(name string, build func(*EventSetup) Event, flags ...string) {
	if eventModels[name].Build != nil {
		panic("model: " + name + " is registered twice")
	}
	for _, flag := range flags {
		if !slices.Contains(optionalFlags, flag) {
			panic(fmt.Sprintf("model: %s asks for the flag %q, which is not one of %q", name, flag, optionalFlags))
		}
	}
	eventModels[name] = Entry{build, flags}
}

// Heeds reports whether a flag applies to the model.
func (e Entry) Heeds(flag string) bool {
	return slices.Contains(e.flags, flag) || !slices.Contains(optionalFlags, flag)
}

// FindEvent returns a registered model of event streams.
func FindEvent(name string) (Entry, error) {
	if entry, ok := eventModels[name]; ok {
		return entry, nil
	}
	return Entry{}, fmt.Errorf("there is no model %q for event streams; choose %s", name, strings.Join(EventNames(), ", "))
}

// EventNames lists the registered models of event streams.
func EventNames() []string { return slices.Sorted(maps.Keys(eventModels)) }
