package plan

import "math"

// Stages are the seconds that a batch of events spends in each of MSPipe's five stages. Features and
// Read share a link. Write can start after Update, which is the first part of Train.
type Stages struct {
	Sample   float64 `json:"sample"`
	Features float64 `json:"features"`
	Read     float64 `json:"read"`
	Update   float64 `json:"update"`
	Train    float64 `json:"train"`
	Write    float64 `json:"write"`
}

// Staleness returns the least k at which batches follow each other as fast as the slowest stage lets
// them, when batch i must read what batch i−k wrote. A row takes Read + Update + Write to get from one
// batch's read to another's, and has k batches' time for it.
func (s Stages) Staleness() int {
	pace := max(s.Sample, s.Features+s.Read, s.Train, s.Write)
	if pace <= 0 {
		return 1
	}
	return max(int(math.Ceil((s.Read+s.Update+s.Write)/pace)), 1)
}

// An Overlap is a transfer, and a computation on what it brings, which can both be cut into
// pieces. Each piece adds a fixed cost to either.
type Overlap struct{ Transfer, TransferFixed, Compute, ComputeFixed float64 }

// Pieces returns the power of two, up to most, that ends soonest when one piece is computed while the next travels.
func (o Overlap) Pieces(most int) (best int) {
	least := math.Inf(1)
	for n := 1; n <= most; n *= 2 {
		transfer, compute := o.TransferFixed+o.Transfer/float64(n), o.ComputeFixed+o.Compute/float64(n)
		if total := transfer + compute + float64(n-1)*max(transfer, compute); total < least {
			best, least = n, total
		}
	}
	return best
}
