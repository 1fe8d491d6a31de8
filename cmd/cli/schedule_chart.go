package cli

import (
	"fmt"
	"image/color"
	"io"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// drawSchedules writes the scaling curve, if there are several simulations, above the last one's Gantt chart.
func drawSchedules(to io.Writer, curve []simulation) error {
	const width, height = 9 * vg.Inch, 3.5 * vg.Inch
	charts := [][]*plot.Plot{{ganttChart(curve[len(curve)-1])}}
	if len(curve) > 1 {
		scaling, err := scalingChart(curve)
		if err != nil {
			return err
		}
		charts = append([][]*plot.Plot{{scaling}}, charts...)
	}
	page, pad := vgsvg.New(width, height*vg.Length(len(charts))), vg.Points(12)
	page.SetColor(color.White)
	page.Fill(draw.New(page).Path())
	tiles := draw.Tiles{Rows: len(charts), Cols: 1, PadY: 2 * pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, canvases := range plot.Align(charts, tiles, draw.New(page)) {
		charts[i][0].Draw(canvases[0])
	}
	_, err := page.WriteTo(to)
	return err
}

func scalingChart(curve []simulation) (*plot.Plot, error) {
	p := plot.New()
	var ours, psg, bound plotter.XYs
	var ticks plot.ConstantTicks
	for _, s := range curve {
		x, best := float64(s.Ranks), s.Efficiency
		if s.LowerBound > 0 {
			best *= s.EpochSeconds / s.LowerBound
		}
		ours, psg, bound = append(ours, plotter.XY{X: x, Y: s.Efficiency}), append(psg, plotter.XY{X: x, Y: s.PSG.Efficiency}), append(bound, plotter.XY{X: x, Y: best})
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.Itoa(s.Ranks)})
	}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = "Simulated scaling", "ranks", "efficiency"
	p.X.Scale, p.X.Tick.Marker, p.Y.Min, p.Y.Max, p.Legend.Left = plot.LogScale{}, ticks, 0, 1, true
	return p, plotutil.AddLinePoints(p, curve[len(curve)-1].Method, ours, "at the lower bound", bound, "psg, one window a step", psg)
}

func ganttChart(s simulation) *plot.Plot {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Simulated epoch by %s on %d ranks: windows in blue, all-reduces in orange, waiting in white", s.Method, s.Ranks)
	p.X.Label.Text, p.Y.Label.Text = "time", "rank"
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, s.EpochSeconds, -0.5, float64(s.Ranks)-0.5
	var ticks plot.ConstantTicks
	for rank := 0; rank < s.Ranks; rank += (s.Ranks + 7) / 8 {
		ticks = append(ticks, plot.Tick{Value: float64(rank), Label: strconv.Itoa(rank)})
	}
	p.Y.Tick.Marker = ticks
	p.Add(gantt(s))
	return p
}

// A gantt draws a simulation as bars.
type gantt simulation

// Plot implements plot.Plotter.
func (g gantt) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	bar := func(fill color.Color, from, to, low, high float64) {
		c.FillPolygon(fill, []vg.Point{{X: x(from), Y: y(low)}, {X: x(to), Y: y(low)}, {X: x(to), Y: y(high)}, {X: x(from), Y: y(high)}})
	}
	blues, orange := []color.RGBA{{0x1f, 0x5f, 0xa8, 0xff}, {0x7f, 0xb3, 0xe0, 0xff}}, color.RGBA{0xe6, 0x86, 0x1a, 0xff}
	start := 0.0
	for _, step := range g.Steps {
		end := start
		for rank, windows := range step {
			at := start
			for i, window := range windows {
				bar(blues[i%2], at, at+g.problem.Costs[window], float64(rank)-0.4, float64(rank)+0.4)
				at += g.problem.Costs[window]
			}
			end = max(end, at)
		}
		start = end + g.AllReduce
		bar(orange, end, start, -0.5, float64(g.Ranks)-0.5)
	}
}
