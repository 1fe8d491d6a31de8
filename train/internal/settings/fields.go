// Code generated from table.go by go generate; DO NOT EDIT.

package settings

// Settings decide what a run computes. They are saved with it, each under its flag's name.
type Settings struct {
	kind    string
	options string // those that the model declares, as JSON

	// --model: the model's NAME
	Model string `json:"model"`
	// --epochs: train for at most E epochs
	Epochs int `json:"epochs"`
	// --patience: stop after P epochs without a better validation score; 0 never stops
	Patience int `json:"patience"`
	// --refit: once the scores are taken, let the best model learn from the held-out data too, and save that one
	Refit bool `json:"refit"`
	// --batch: B events, windows or nodes a step, over all ranks; for snapshots the default is for each rank, and for a static graph 0 is all
	Batch int `json:"batch"`
	// --lr: Adam's learning RATE
	LearningRate float64 `json:"lr"`
	// --lr-schedule: HOW the rate falls: constant, linear or cosine over --epochs, or restarts, which falls within each epoch
	RateSchedule string `json:"lr-schedule"`
	// --clip: scale the gradients down to at most this NORM; 0 never does
	Clip float64 `json:"clip"`
	// --seed: the SEED of all that is random
	Seed uint64 `json:"seed"`
	// --width: the width W of states and embeddings
	Width int `json:"width"`
	// --heads: H attention heads
	Heads int `json:"heads"`
	// --layers: L graph layers; 0 for the model's own number
	Layers int `json:"layers"`
	// --pipeline: overlap communication and loading with computation, by the three flags for it
	Pipeline bool `json:"pipeline"`
	// --prefetch: sample, load and fetch ahead of the step
	Prefetch bool `json:"prefetch"`
	// --buckets: sum gradients as the backward pass finishes them
	Buckets bool `json:"buckets"`
	// --late-gradients: apply gradients a step late, so that their sum overlaps a whole step
	LateGradients bool `json:"late-gradients"`
	// --half-gradients: send gradients as bfloat16
	HalfGradients bool `json:"half-gradients"`
	// --neighbours: attend over K of a node's events, or with apan mail their partners
	Neighbours int `json:"neighbours"`
	// --dropout: the SHARE to drop: of attention weights or hidden layers, and of each layer's input with a static graph
	Dropout float64 `json:"dropout"`
	// --pair-features: let the scorer see how often and how lately two nodes met
	PairFeatures bool `json:"pair-features"`
	// --sample: WHICH events those are: recent or uniform
	Sample string `json:"sample"`
	// --sample-on: WHERE recent events are found: host or device
	SampleOn string `json:"sample-on"`
	// --exchange: with events, WHO holds a node's state: shard for its owner, replicate for all, or auto
	Exchange string `json:"exchange"`
	// --owners: with events, the RULE that gives nodes to ranks: range, modulo or mincut
	Owners string `json:"owners"`
	// --micro-batches: with events, update rows in N pieces as they arrive: 1, 2, 4 or 8; 0 adapts
	MicroBatches int `json:"micro-batches"`
	// --split-updates: with events on one host's CPU, have one rank update a node that several read, where that pays
	SplitUpdates bool `json:"split-updates"`
	// --staleness: with events, train on state that is K batches old, or auto for the least that hides its exchange; 1 is exact
	Staleness string `json:"staleness"`
	// --mitigation: with staleness, a long idle node keeps this SHARE of its state and takes the rest from similar ones, as in 0.95
	Mitigation float64 `json:"mitigation"`
	// --task: WHAT to predict: links, forecast, labels of nodes, or with events their own event-labels or event-values
	Task string `json:"task"`
	// --inverse: also learn and ask each event backward, under a type of its own, as for a knowledge graph
	Inverse bool `json:"inverse"`
	// --label-delay: hide an event's label or value for this TIME after it, such as 12h or 7d
	LabelDelay string `json:"label-delay"`
	// --split: the SHARES of training, validation and test, in time order, or at random of a static graph's edges; auto is 70,15,15, for a forecast 70,10,20, and for a static graph 85,5,10
	Split string `json:"split"`
	// --split-at: A,B: the last times or dates of training and of validation, or for a series their last steps, from 1
	SplitAt string `json:"split-at"`
	// --look-back: let a held-out window's inputs lie before its split; its targets never do
	LookBack bool `json:"look-back"`
	// --window: look at W snapshots
	Window int `json:"window"`
	// --horizon: forecast H steps
	Horizon int `json:"horizon"`
	// --change: forecast the change from the last value, not the value
	Change bool `json:"change"`
	// --decoder: forecast step by step with a second model, taught with the true values
	Decoder bool `json:"decoder"`
	// --targets: the CHANNELS to forecast, from 1; the others are inputs
	Targets string `json:"targets"`
	// --known-ahead: the CHANNELS whose values are known for the steps to forecast too, such as holidays
	KnownAhead string `json:"known-ahead"`
	// --season: tell the model what is usual at the same phase of a period of N steps; auto takes that from the dates or the values
	Season string `json:"season"`
	// --transform: HOW to model the targets: none, log for log(1 + value), or auto for log where they are skewed and never negative
	Transform string `json:"transform"`
	// --quantiles: also forecast these QUANTILES, such as 0.1,0.9, calibrated on validation
	Quantiles string `json:"quantiles"`
	// --loss: the ERROR that a forecast is trained on: squared, absolute or huber
	Loss string `json:"loss"`
	// --aggregate: HOW a node aggregates its neighbours: sym, sum, mean, max or min
	Aggregate string `json:"aggregate"`
	// --reuse: compute nothing twice, and nothing that cannot reach the loss
	Reuse bool `json:"reuse"`
	// --incremental: make a snapshot's aggregate from the one before
	Incremental bool `json:"incremental"`
	// --fall-back: aggregate from scratch when more than this SHARE of the terms change
	FallBack float64 `json:"fall-back"`
	// --cache-size: each rank's ROOM for aggregates or parts, such as 512MiB, or 10% of all aggregates
	CacheSize string `json:"cache-size"`
	// --borders: HOW to get a neighbouring rank's snapshots: overlap keeps them, fetch reads them each time
	Borders string `json:"borders"`
	// --node-batch: train on about N nodes at a time; 0 for all
	NodeBatch int `json:"node-batch"`
	// --fanout: with --node-batch, or a static graph's --batch, sample K neighbours of a node
	Fanout int `json:"fanout"`
	// --schedule: HOW to deal windows to steps and ranks: auto, psg, greedy or ilp
	Schedule string `json:"schedule"`
	// --placement: WHICH windows a rank may get: a block of consecutive ones, or any
	Placement string `json:"placement"`
	// --costs: HOW to price windows: counted, or profile to time the first epoch
	Costs string `json:"costs"`
	// --gap: stop ilp once no schedule can be shorter by this SHARE
	Gap float64 `json:"gap"`
	// --node-limit: stop ilp after N nodes of its search; 0 for a few seconds' worth
	NodeLimit int `json:"node-limit"`
	// --time-limit: stop ilp after so many SECONDS, which may give another plan in each run; 0 for none
	TimeLimit float64 `json:"time-limit"`
	// --sync-every: average the parts' models every K epochs, or by auto; step sums gradients in every step
	SyncEvery string `json:"sync-every"`
	// --weight-decay: add the weights times this FACTOR to the gradients
	WeightDecay float64 `json:"weight-decay"`
}
