package main

import (
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train"
)

// A training is one turn of weft train.
type training struct {
	train.Result
	cost
	plan plan.Plan
}

// trainer returns the command that trains on the CPU. A rank has one thread, unless the flags give it more.
func (b *bench) trainer(data, flags string) command {
	return b.trainerOn("--device cpu --threads 1", data, flags)
}

func (b *bench) trainerOn(device, data, flags string) command {
	return b.weft("train " + data + " -o $SCRATCH/run --force " + device + " " + flags)
}

func (b *bench) train(c command) (t training) {
	t.cost = b.run(c, &t.Result)
	check(io.ReadPlan(b.expand("$SCRATCH/run"), &t.plan))
	return t
}

// inTurns runs each command once a round, and returns the turns by command.
func (b *bench) inTurns(commands ...command) []turns {
	all := make([]turns, len(commands))
	for range b.rounds {
		for i, c := range commands {
			all[i] = append(all[i], b.train(c))
		}
	}
	return all
}

// turns are the trainings of one command, by round.
type turns []training

func (all turns) each(figure func(training) float64) (s series) {
	for _, t := range all {
		s.add(figure(t))
	}
	return s
}

func (all turns) epochSeconds() series { return all.each(training.epochSeconds) }

func (all turns) peak() (bytes int64) {
	for _, t := range all {
		bytes = max(bytes, t.peak)
	}
	return bytes
}

// typical returns a figure's median over the epochs. As with the peers, the first counts only if it is the only one.
func (t training) typical(figure func(train.Epoch) float64) float64 {
	var s series
	for _, epoch := range t.Epochs[min(1, len(t.Epochs)-1):] {
		s.add(figure(epoch))
	}
	return s.median()
}

func (t training) epochSeconds() float64 {
	return t.typical(func(e train.Epoch) float64 { return e.TrainSeconds })
}

// otherSeconds are all but the training steps: starting, evaluating and saving.
func (t training) otherSeconds() float64 {
	seconds := t.seconds
	for _, epoch := range t.Epochs {
		seconds -= epoch.TrainSeconds
	}
	return seconds
}

// operations are those of an epoch, on all ranks.
func (t training) operations() float64 {
	return t.typical(func(e train.Epoch) float64 { return sum(e.Operations) })
}

func (t training) tally(name string) float64 { return sum(t.Tallies[name]) }
