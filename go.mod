module github.com/weftgraph/weft

go 1.26
