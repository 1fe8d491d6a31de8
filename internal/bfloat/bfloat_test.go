package bfloat

import (
	"math"
	"testing"
)

func TestRounding(t *testing.T) {
	for name, c := range map[string]struct{ from, to uint32 }{
		"exact":              {0x3f810000, 0x3f81},
		"below a tie":        {0x3f817fff, 0x3f81},
		"above a tie":        {0xbf808001, 0xbf81},
		"tie, down to even":  {0x3f808000, 0x3f80},
		"tie, up to even":    {0x3f818000, 0x3f82},
		"into the exponent":  {0x3fffffff, 0x4000},
		"overflow":           {0x7f7fffff, 0x7f80},
		"infinity":           {0xff800000, 0xff80},
		"negative zero":      {0x80000000, 0x8000},
		"denormal":           {0x00018000, 0x0002},
		"NaN in the low end": {0x7f800001, 0x7fc0},
		"NaN of all ones":    {0xffffffff, 0xffff},
	} {
		x := math.Float32frombits(c.from)
		values, words := []float32{1, x, x}, []float32{-1, -1}
		Narrow(words, values)
		if pair, tail := math.Float32bits(words[0]), math.Float32bits(words[1]); pair != c.to<<16|0x3f80 || tail != c.to {
			t.Errorf("%s: packed as %08x %08x", name, pair, tail)
		}
		clear(values)
		if Widen(values, words); values[0] != 1 || math.Float32bits(values[1]) != c.to<<16 || math.Float32bits(values[2]) != c.to<<16 {
			t.Errorf("%s: came back as %v", name, values)
		}
	}
}
