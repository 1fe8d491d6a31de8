package plan

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A CostModel prices a window by its counts, such as of rows and edges: Σ model[j]·counts[j].
type CostModel []float64

// Price returns a window's cost.
func (m CostModel) Price(counts []float64) (cost float64) {
	for j, factor := range m {
		cost += factor * counts[j]
	}
	return cost
}

// A Profile is what timing some windows shows.
type Profile struct {
	Model CostModel `json:"model"`
	// HeldOutError is Σ|price − time|/Σ time, with each window priced by a fit to the other four fifths.
	HeldOutError float64 `json:"held_out_error"`
	// Unprofiled counts the windows that had no time, or one too far from the model to be trusted.
	Unprofiled int `json:"unprofiled"`
}

// Fit fits a cost model to windows' counts and times. A time of zero is unknown. It returns each
// window's cost: the mean of its time and its price, or its price alone if it is unprofiled.
func Fit(counts [][]float64, times []float64) (costs []float64, p Profile) {
	const folds, outlier = 5, 3
	p.Model = fitRobustly(counts, times)
	spread := p.Model.spread(counts, times)
	for i, time := range times {
		cost := p.Model.Price(counts[i])
		if time > 0 && math.Abs(time-cost) <= outlier*spread*cost {
			cost = (cost + time) / 2
		} else {
			p.Unprofiled++
		}
		costs = append(costs, cost)
	}
	var missed, total float64
	for fold := range folds {
		others := slices.Clone(times)
		for i := fold; i < len(times); i += folds {
			others[i] = 0
		}
		model := fitRobustly(counts, others)
		for i := fold; i < len(times); i += folds {
			if times[i] > 0 {
				missed, total = missed+math.Abs(model.Price(counts[i])-times[i]), total+times[i]
			}
		}
	}
	if total > 0 {
		p.HeldOutError = missed / total
	}
	return costs, p
}

// spread estimates the deviation of the relative errors from their median size, which outliers do not move.
func (m CostModel) spread(counts [][]float64, times []float64) float64 {
	var sizes []float64
	for i, time := range times {
		if time > 0 {
			sizes = append(sizes, math.Abs(1-m.Price(counts[i])/time))
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return max(1.4826*stat.Quantile(0.5, stat.Empirical, sizes, nil), 1e-9)
}

// fitRobustly minimises Huber's loss of the relative errors, by reweighted least squares.
func fitRobustly(counts [][]float64, times []float64) (model CostModel) {
	const rounds, huber = 10, 1.345
	weights := make([]float64, len(times))
	for round := range rounds {
		spread := model.spread(counts, times)
		for i, time := range times {
			if time <= 0 {
				continue
			}
			if weights[i] = 1 / time; round > 0 {
				weights[i] *= math.Sqrt(min(1, huber*spread/math.Abs(1-model.Price(counts[i])/time)))
			}
		}
		model = leastSquares(counts, times, weights)
	}
	return model
}

// leastSquares allows no negative factor, since no work saves time. A slight ridge settles counts that move together.
func leastSquares(counts [][]float64, times, weights []float64) CostModel {
	terms := len(counts[0])
	a, b, scales := mat.NewDense(len(times)+terms, terms, nil), mat.NewVecDense(len(times)+terms, nil), make([]float64, terms)
	for j := range terms {
		for i, weight := range weights {
			scales[j] = max(scales[j], weight*counts[i][j])
		}
		a.Set(len(times)+j, j, 1e-6)
	}
	for {
		for i, weight := range weights {
			b.SetVec(i, weight*times[i])
			for j, scale := range scales {
				if a.Set(i, j, 0); scale > 0 {
					a.Set(i, j, weight*counts[i][j]/scale)
				}
			}
		}
		var x mat.VecDense
		_ = x.SolveVec(a, b) // the ridge gives full rank
		model := CostModel(x.RawVector().Data)
		if least := slices.Min(model); least < 0 && scales[slices.Index(model, least)] > 0 {
			scales[slices.Index(model, least)] = 0
			continue
		}
		for j, scale := range scales {
			if model[j] = max(model[j], 0); scale > 0 {
				model[j] /= scale
			}
		}
		return model
	}
}
