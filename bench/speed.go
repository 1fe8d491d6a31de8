package main

// speed is the headline. Both sides keep their default widths and batches, which are the same, unless a flag names them.
func speed(b *bench) table {
	const tgn, forecast = "tgn_pyg.py --lr 1e-3 --time-encoding fixed --events ", " --model tgcn --window 12 --horizon 3 --batch 32"
	return b.hold(race{
		work: "TGN on %s", data: collegeMsg, cores: 1, epochs: 1, score: "ap", peer: tgn + collegeMsgFile,
		entries: []entry{{}, {name: "from the raw file to a saved model with AP 0.96, against one epoch", file: collegeMsgFile, goal: 0.96}},
	}, race{
		work: "TGN on %s", data: collegeMsg, cores: 2, epochs: 1, score: "ap", peer: tgn + collegeMsgFile,
		entries: []entry{{name: "two threads", flags: "--threads 2"}, {name: "two ranks", flags: "-n 2", ranks: true}},
	}, race{
		work: "TGN on %s", data: wikipedia, cores: 1, epochs: 1, score: "ap", peer: tgn + wikipediaFile + " --bipartite",
	}, race{
		work: "TGN on %s", data: mathOverflow, cores: 1, epochs: 1, score: "ap", peer: tgn + mathOverflowFile + " --one-in 20", costly: true,
	}, race{
		work: "T-GCN forecasting %s", data: losLoop, cores: 1, epochs: 1, score: "rmse", flags: forecast,
		peer: "snapshots_pyg.py forecast --residual --signal " + losSignalFile + " --adj " + losGraphFile + forecast,
	}, race{
		work: "T-GCN on the links of %s", data: collegeSnapshots, cores: 1, epochs: 2, score: "ap", flags: "--model tgcn --window 4 --batch 1",
		peer: "snapshots_pyg.py link --model tgcn --window 4 --snapshots 100 --life 5 --events " + collegeMsgFile,
	}, race{
		work: "GCN on %s", data: cora.with("--parts 1"), cores: 1, epochs: 100, score: "accuracy",
		peer: "static_pyg.py --edges " + coraEdges + coraNodes,
	}, race{
		work: "GCN on %s, the peer with sparse products", data: cora.with("--parts 1"), cores: 1, epochs: 100, score: "accuracy",
		peer: "static_pyg.py --sparse --edges " + coraEdges + coraNodes,
	}, race{
		work: "GCN on %s, the peer with sparse products", data: facebook.with("--parts 1"), cores: 1, epochs: 60, score: "accuracy",
		peer: "static_pyg.py --sparse --edges " + facebookEdges + facebookNodes,
	})
}

// large is a race on a series whose aggregates are worth keeping.
func large(b *bench) table {
	series := source{
		name: "20 generated snapshots",
		args: "generate snapshots --nodes 50000 --edges 1000000 --node-feature-width 128 --snapshots 20 --churn 0.01",
	}
	r := race{
		work: "GCRN-M1 on %s", data: series, cores: 1, epochs: 2, score: "ap", flags: "--model gcrn-m1 --aggregate mean --window 4 --batch 1",
		peer: "stacked_pyg.py --window 4 --dataset " + b.dataset(series),
	}
	for _, flags := range []string{"", "--cache-size 10%", "--cache-size 10% --incremental=false"} {
		r.entries = append(r.entries, entry{name: code(flags), flags: flags})
	}
	return b.hold(r)
}
