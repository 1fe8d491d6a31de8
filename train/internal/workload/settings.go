package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/weftgraph/weft/plan"
)

// Settings decide what a run computes. They are saved with it, each under its flag's name.
// A tag "for" confines one to some kinds of data.
type Settings struct {
	Model        string  `json:"model"`
	Epochs       int     `json:"epochs"`
	Patience     int     `json:"patience"`
	Batch        int     `json:"batch"`
	LearningRate float64 `json:"lr"`
	Seed         uint64  `json:"seed"`
	Width        int     `json:"width"`
	Heads        int     `json:"heads"`
	Layers       int     `json:"layers"`

	Pipeline      bool `json:"pipeline"`
	Prefetch      bool `json:"prefetch"`
	Buckets       bool `json:"buckets"`
	LateGradients bool `json:"late-gradients"`
	HalfGradients bool `json:"half-gradients"`

	Neighbours   int     `json:"neighbours" for:"events"`
	Dropout      float64 `json:"dropout" for:"events static"`
	PairFeatures bool    `json:"pair-features" for:"events"`
	Sample       string  `json:"sample" for:"events"`
	SampleOn     string  `json:"sample-on" for:"events"`
	Exchange     string  `json:"exchange" for:"events"`
	Owners       string  `json:"owners" for:"events"`
	MicroBatches int     `json:"micro-batches" for:"events"`
	Staleness    string  `json:"staleness" for:"events"`
	Mitigation   float64 `json:"mitigation" for:"events"`

	Task        string  `json:"task" for:"events series"`
	Window      int     `json:"window" for:"series"`
	Horizon     int     `json:"horizon" for:"series"`
	Change      bool    `json:"change" for:"series"`
	Decoder     bool    `json:"decoder" for:"series"`
	Aggregate   string  `json:"aggregate" for:"series"`
	Reuse       bool    `json:"reuse" for:"series"`
	Incremental bool    `json:"incremental" for:"series"`
	FallBack    float64 `json:"fall-back" for:"series"`
	CacheSize   string  `json:"cache-size" for:"series static"`
	Borders     string  `json:"borders" for:"series"`
	NodeBatch   int     `json:"node-batch" for:"series"`
	Fanout      int     `json:"fanout" for:"series static"`

	Schedule  string  `json:"schedule" for:"series"`
	Placement string  `json:"placement" for:"series"`
	Costs     string  `json:"costs" for:"series"`
	Gap       float64 `json:"gap" for:"series"`
	NodeLimit int     `json:"node-limit" for:"series"`
	TimeLimit float64 `json:"time-limit" for:"series"`

	SyncEvery   string  `json:"sync-every" for:"static"`
	WeightDecay float64 `json:"weight-decay" for:"static"`
}

// The kinds of data, as the tag "for" names them.
const (
	Events = "events"
	Series = "series"
	Static = "static"
)

// Kind returns the kind of data that the settings are for.
func (s Settings) Kind() string {
	switch {
	case s.SyncEvery != "":
		return Static
	case s.Aggregate == "":
		return Events
	}
	return Series
}

// Prefetches reports whether work that needs no weights runs ahead of its step.
func (s Settings) Prefetches() bool { return s.Pipeline && s.Prefetch }

// Limits returns the bounds of the integer program's search.
func (s Settings) Limits() plan.Limits {
	return plan.Limits{Gap: s.Gap, Nodes: s.NodeLimit, Time: time.Duration(s.TimeLimit * float64(time.Second))}
}

// OfEvents reports whether the settings are those of an event stream.
func (s Settings) OfEvents() bool { return s.Kind() == Events }

// Each visits the settings that this kind of data has.
func (s Settings) Each(visit func(flag string, value any)) {
	for field, value := range reflect.ValueOf(s).Fields() {
		if kind := field.Tag.Get("for"); kind == "" || strings.Contains(kind, s.Kind()) {
			visit(field.Tag.Get("json"), value.Interface())
		}
	}
}

// MarshalJSON leaves out the other kinds of data's settings.
func (s Settings) MarshalJSON() (_ []byte, err error) {
	var members [][]byte
	s.Each(func(flag string, value any) {
		text, failure := json.Marshal(value)
		if members = append(members, fmt.Appendf(nil, "%q:%s", flag, text)); failure != nil {
			err = failure
		}
	})
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), err
}

// UnmarshalJSON gives a run that was stored before a setting existed the value that it ran by.
func (s *Settings) UnmarshalJSON(text []byte) error {
	type plain Settings
	stored := plain{
		Task: "links", Pipeline: true, Prefetch: true, Buckets: true, Schedule: "psg", Placement: "block", Costs: "counted",
		Sample: "recent", SampleOn: "host", Exchange: "shard", Owners: "modulo", Staleness: "1", Mitigation: 1,
	}
	err := json.Unmarshal(text, &stored)
	*s = Settings(stored)
	return err
}
