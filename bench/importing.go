package main

import "fmt"

// importing goes from each kind of file to a stored dataset.
func importing(b *bench) table {
	m := b.goBenchmark("./io/internal/importer/events", "ImportEvents", 2)
	t := newTable("File", "500,000 rows", "5,000,000 rows")
	for _, file := range [][2]string{
		{"Text", "text"},
		{"Text, out of order", "shuffled"},
		{"Text, by gzip", "gzip"},
		{"Parquet", "parquet"},
		{"Quoted names and ISO dates", "quoted-dates"},
	} {
		millions := func(rows string) string { return figure(m.of(file[1]+"/"+rows, "rows/s").median() / 1e6) }
		t.add(file[0], millions("500000"), millions("5000000"))
	}
	return t
}

// importingLarge imports a stream that fits the importer's memory, and one that does not.
func importingLarge(b *bench) table {
	b.run(b.weft("generate events --nodes 1000000 --edges 20000000 --force -o $SCRATCH/ordered.txt"), nil)
	b.run(command{program: "shuf", args: "$SCRATCH/ordered.txt -o $SCRATCH/shuffled.txt"}, nil)
	t := newTable("Rows", "`--memory 2GiB`: seconds, peak MiB", "`--memory 64MiB`: seconds, peak MiB")
	t.note = "Seconds are those of the processor, on both cores together."
	for _, file := range [][2]string{{"In time order", "ordered"}, {"Shuffled", "shuffled"}} {
		cells := []string{file[0]}
		for _, memory := range []string{"2GiB", "64MiB"} {
			var seconds series
			var peak int64
			for range b.rounds {
				took := b.run(b.weft(fmt.Sprintf("import events $SCRATCH/%s.txt -o $SCRATCH/imported --force --memory %s", file[1], memory)).on(2), nil)
				seconds.add(took.busy)
				peak = max(peak, took.peak)
			}
			cells = append(cells, figure(seconds.median())+", "+mebibytes(peak))
		}
		t.add(cells...)
	}
	return t
}
