package results

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train"
)

// Links are scored in tiles of so many sources and destinations, since the model maps each distinct node once.
const tileSources, tileDestinations = 64, 64

// share returns this rank's part of a list.
func (s *inquiry) share(all []int32) []int32 {
	span := plan.Plan{Ranks: s.world.Size()}.Share(plan.Span{To: len(all)}, s.world.Rank())
	return all[span.From:span.To]
}

// scoreColumn turns all ranks' logits into the odds of a true link against one random one, as a probability.
func (s *inquiry) scoreColumn(logits []float32) io.Column {
	scores := []float32{}
	for _, logit := range spmd.Collect(s.world, logits) {
		scores = append(scores, float32(1/(1+math.Exp(-float64(logit)))))
	}
	return io.Column{Name: "score", Floats: scores}
}

func (s *inquiry) scorePairs(sc scene, path string) ([]io.Column, error) {
	src, dst, err := sc.ids.ReadPairs(s.ctx, path, s.Note)
	if err != nil {
		return nil, err
	}
	var logits []float32
	if err := sc.look(func(o *train.Outlook) error {
		for some := range slices.Chunk(s.share(src), tileSources*tileDestinations) {
			logits = append(logits, o.Links(some, s.share(dst)[len(logits):][:len(some)])...)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return []io.Column{{Name: "src", Names: sc.ids.Names, Picks: src}, {Name: "dst", Names: sc.ids.Names, Picks: dst}, s.scoreColumn(logits)}, nil
}

type partner struct {
	node  int32
	logit float32
}

// A shortlist keeps the best of the partners that it is shown. Of equals it prefers the earlier.
type shortlist struct {
	best []partner
	full bool
	bar  float32 // what a partner has to beat, once it is full
}

func (l *shortlist) show(p partner, top int) {
	if l.full && p.logit <= l.bar {
		return
	}
	if l.best = append(l.best, p); len(l.best)/2 > top {
		l.cut(top)
		l.full, l.bar = true, l.best[top-1].logit
	}
}

func (l *shortlist) cut(top int) []partner {
	slices.SortStableFunc(l.best, func(a, b partner) int { return cmp.Compare(b.logit, a.logit) })
	l.best = l.best[:min(len(l.best), top)]
	return l.best
}

// shortlists returns the best destinations for a tile's sources. No node is its own partner.
func shortlists(o *train.Outlook, sources []int32, top int, newOnly bool) []shortlist {
	lists := make([]shortlist, len(sources))
	var src, dst, places []int32
	for destinations := range slices.Chunk(o.Destinations, tileSources*tileDestinations/len(sources)) {
		src, dst, places = src[:0], dst[:0], places[:0]
		for place, from := range sources {
			for _, to := range destinations {
				if to != from && (!newOnly || !o.Linked(from, to)) {
					src, dst, places = append(src, from), append(dst, to), append(places, int32(place))
				}
			}
		}
		if len(src) == 0 {
			continue
		}
		for i, logit := range o.Links(src, dst) {
			lists[places[i]].show(partner{dst[i], logit}, top)
		}
	}
	return lists
}

func (s *inquiry) topLinks(sc scene, r Request, top int) ([]io.Column, error) {
	sources, err := s.nodesOf(r.Moment, sc, 0)
	if err != nil {
		return nil, err
	}
	var src, dst, ranks []int32
	var logits []float32
	if err := sc.look(func(o *train.Outlook) error {
		mine, done := s.share(sources), 0
		for some := range slices.Chunk(mine, tileSources) {
			if s.ctx.Err() != nil {
				return context.Cause(s.ctx)
			}
			for place, list := range shortlists(o, some, top, r.NewOnly) {
				for i, p := range list.cut(top) {
					src, dst, ranks, logits = append(src, some[place]), append(dst, p.node), append(ranks, int32(i+1)), append(logits, p.logit)
				}
			}
			done += len(some)
			s.Progress(done, len(mine))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return []io.Column{
		{Name: "src", Names: sc.ids.Names, Picks: spmd.Collect(s.world, src)}, {Name: "dst", Names: sc.ids.Names, Picks: spmd.Collect(s.world, dst)},
		{Name: "rank", Ints: append([]int32{}, spmd.Collect(s.world, ranks)...)}, s.scoreColumn(logits),
	}, nil
}
