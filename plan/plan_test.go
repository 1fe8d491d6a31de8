package plan

import "testing"

func TestSharesCoverEachBatchEvenly(t *testing.T) {
	span := Span{3, 104}
	for ranks := 1; ranks <= 7; ranks++ {
		p, next := ForEvents(ranks), span.From
		for i := range span.Batches(10) {
			batch := span.Batch(i, 10)
			for rank := range ranks {
				share := p.Share(batch, rank)
				if extra := share.Len() - batch.Len()/ranks; share.From != next || extra < 0 || extra > 1 {
					t.Fatalf("rank %d of %d gets %v of %v", rank, ranks, share, batch)
				}
				next = share.To
			}
		}
		if next != span.To {
			t.Errorf("%d ranks end at %d", ranks, next)
		}
	}
}

func TestOwnersRowsAreDense(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		p, rows := ForEvents(ranks), make([]int32, ranks)
		for node := range int32(5) {
			rank, row := p.Home(node)
			if row != rows[rank] {
				t.Fatalf("node %d is row %d of rank %d", node, row, rank)
			}
			rows[rank]++
		}
		for rank, count := range rows {
			if p.Owned(rank, 5) != int(count) {
				t.Errorf("rank %d of %d owns %d nodes, not %d", rank, ranks, count, p.Owned(rank, 5))
			}
		}
	}
}
