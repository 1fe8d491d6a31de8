// Package model holds the models, a paper to a file, and the registry through which a program adds
// its own. A model knows no rank, no device and no file.
package model

import (
	"fmt"
	"slices"
	"strings"
)

// An Entry is a registered model. One of its two functions is set.
type Entry struct {
	Event    func(*EventSetup) Event
	Snapshot func(*SnapshotSetup) Snapshot
	flags    []string
}

var (
	registry = map[string]Entry{}
	// optionalFlags apply only to the models that ask for them.
	optionalFlags = []string{"heads", "neighbours", "dropout", "aggregate"}
)

// RegisterEvent makes a model of event streams available as --model name. Call it before
// cli.Main. Flags names those of "heads", "neighbours", "dropout" and "layers" that the model heeds; the
// others are refused for it, and without "neighbours" its roots have no slots.
func RegisterEvent(name string, build func(*EventSetup) Event, flags ...string) {
	register(name, Entry{Event: build, flags: flags})
}

// RegisterSnapshot is [RegisterEvent] for a model of snapshots and signals, which may heed "heads" and "aggregate".
func RegisterSnapshot(name string, build func(*SnapshotSetup) Snapshot, flags ...string) {
	register(name, Entry{Snapshot: build, flags: flags})
}

func register(name string, entry Entry) {
	if _, taken := registry[name]; taken {
		panic("model: " + name + " is registered twice")
	}
	for _, flag := range entry.flags {
		if !slices.Contains(optionalFlags, flag) && flag != "layers" {
			panic(fmt.Sprintf("model: %s asks for the flag %q, which is not one of %q", name, flag, optionalFlags))
		}
	}
	registry[name] = entry
}

// Heeds reports whether a flag applies to the model.
func (e Entry) Heeds(flag string) bool {
	switch {
	case flag == "layers" && e.Event != nil:
		return slices.Contains(e.flags, flag)
	case flag == "sample" || flag == "sample-on":
		return e.Heeds("neighbours")
	}
	return slices.Contains(e.flags, flag) || !slices.Contains(optionalFlags, flag)
}

// Find returns a registered model of event streams, or else of snapshots.
func Find(name string, events bool) (Entry, error) {
	if names := Names(events); !slices.Contains(names, name) {
		return Entry{}, fmt.Errorf("there is no model %q for this kind of data; choose %s", name, strings.Join(names, ", "))
	}
	return registry[name], nil
}

// Names lists the registered models of event streams, or else of snapshots.
func Names(events bool) (names []string) {
	for name, entry := range registry {
		if (entry.Event != nil) == events {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
