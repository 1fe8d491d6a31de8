// Package model holds the models, one to a file, and the registry through which a program adds
// its own. A model knows no rank, no device and no file.
package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

var eventModels = map[string]func(*EventSetup) Event{}

// RegisterEvent makes a model of event streams available as --model name. Call it before
// cli.Main. It panics if the name is taken.
func RegisterEvent(name string, build func(*EventSetup) Event) {
	if eventModels[name] != nil {
		panic("model: " + name + " is registered twice")
	}
	eventModels[name] = build
}

// FindEvent returns the function that builds a registered model of event streams.
func FindEvent(name string) (func(*EventSetup) Event, error) {
	if build := eventModels[name]; build != nil {
		return build, nil
	}
	return nil, fmt.Errorf("there is no model %q for event streams; choose %s", name, strings.Join(EventNames(), ", "))
}

// EventNames lists the registered models of event streams.
func EventNames() []string { return slices.Sorted(maps.Keys(eventModels)) }
