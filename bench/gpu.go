package main

import (
	"fmt"

	"github.com/weftgraph/weft/kernels/cuda"
)

// gpu sets weft against its peers on one card. Both multiply in full single precision.
func gpu(b *bench) table {
	driver, err := cuda.Start()
	check(err)
	t := newTable("Work", "Epochs", "weft, s", "PyG, s", "Ratio", "Test score: weft, PyG")
	t.note = fmt.Sprintf("Card: %s, with CUDA %s.", driver.Cards[0].Name, driver.Version)
	races := []race{
		tgnRace(collegeMsg, collegeMsgFile, "").lasting(3),
		tgnRace(collegeMsg, collegeMsgFile, "--batch 2000").lasting(5),
		losLoopRace.lasting(5).by(entry{}, entry{name: "without CUDA graphs", env: "WEFT_CUDA_GRAPHS=0"}),
		linksRace.lasting(5),
		largeRace(b).lasting(4),
		coraRace.sparse().by(entry{}, entry{name: "without CUDA graphs", env: "WEFT_CUDA_GRAPHS=0"}),
		facebookRace.sparse(),
	}
	for _, r := range races {
		r.cores, r.gpu = 0, true
		for _, o := range b.race(r, func() {}) {
			seconds, ratio := o.againstPeer(o.ours.epochSeconds())
			t.add(o.name(b), fmt.Sprint(r.epochs), figure(o.ours.epochSeconds().median()), seconds, ratio, o.scores())
		}
	}
	return t
}
