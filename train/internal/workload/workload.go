// Package workload is what the training loop and a kind of data agree on.
package workload

import (
	"context"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
)

// A Workload is one rank's part of a model on a dataset. All ranks call its methods together.
type Workload interface {
	Plan() plan.Plan
	Params() *nn.Params
	// Statistics returns what the model took from the training split, to be saved with its weights.
	Statistics() any
	// Describe and Protocol say what is trained, and how it is judged.
	Describe() string
	Protocol() string

	// Steps is the number of steps in an epoch, counted from 1.
	Steps(epoch int) int
	// Learn adds this rank's part of a step's gradients to the parameters', and its part of
	// the loss to a 1×1 matrix. Parts are weighted so that their sum is the mean over the step's
	// samples. Steps come in order, from zero. It tells the optimiser of gradients that are complete.
	Learn(epoch, step int, loss kernels.Matrix, optimiser *Optimiser)
	// Replan follows each epoch's last step. If it changes the plan, it says how.
	Replan(ctx context.Context) (news string, err error)
	// Evaluate follows an epoch's last step: for Validation, and after that perhaps for Test.
	Evaluate(Split) Scores
	// Revisit follows a change of the weights that training did not make, and lets Evaluate score one split by them alone.
	Revisit(Split)
	// Suspend returns, on rank 0, what is needed to go on with a step above zero of the present epoch,
	// and changes nothing that is computed. It reports whether the epoch can go on from there at all.
	Suspend(step int) (State, bool)
	// Resume lets steps come from that one on.
	Resume(epoch, step int, state State)
	Baselines(Split) map[string]Scores
	// Tallies are this rank's counts of the work done, by name.
	Tallies() map[string]int64
	// Close stops what runs ahead. It waits for no other rank.
	Close()
}

// State is the rows of a model that keeps one for each node: first as they are stored, and then the writes
// that are pending, batch by batch. It does not depend on the number of ranks.
type State struct {
	Width int
	Rows  []Rows
}

// Rows are some nodes' rows.
type Rows struct {
	Nodes  []int32
	Values []float32
}

// An Averager is a workload that may train for some epochs without summing gradients.
type Averager interface {
	// Round returns the epochs of the next round, at most left, given the earlier rounds' validation scores.
	// Its steps are then those of its last epoch, and move the weights themselves. Zero asks for an ordinary epoch.
	Round(validations []Scores, left int) int
}

// A Rank is where a workload runs.
type Rank struct {
	Team   *spmd.Team
	Stream *kernels.Stream // for computing
	Given  *plan.Plan      // to follow; nil to make one
}

// A Split is a part of the data.
type Split int

// The parts, the held-out ones first.
const (
	Validation Split = iota
	Test
	Training
)
