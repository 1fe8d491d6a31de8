// Package bfloat packs floats as bfloat16, the upper half of a float32, two to a word with the
// earlier in the low bits. A word has the type float32, but only its bits have meaning.
package bfloat

import "math"

// Words returns the number of words that n floats fill.
func Words(n int) int { return (n + 1) / 2 }

// Narrow packs values into words. An odd one out is paired with zero.
func Narrow(words, values []float32) {
	for i := range len(values) / 2 {
		words[i] = math.Float32frombits(round(values[2*i]) | round(values[2*i+1])<<16)
	}
	if n := len(values); n%2 == 1 {
		words[n/2] = math.Float32frombits(round(values[n-1]))
	}
}

// Widen fills values from words, exactly.
func Widen(values, words []float32) {
	for i := range len(values) / 2 {
		bits := math.Float32bits(words[i])
		values[2*i], values[2*i+1] = math.Float32frombits(bits<<16), math.Float32frombits(bits&^0xffff)
	}
	if n := len(values); n%2 == 1 {
		values[n-1] = math.Float32frombits(math.Float32bits(words[n/2]) << 16)
	}
}

// round returns the bits of the nearest bfloat16, the even one in a tie. A NaN gets its quiet
// bit, since the rest of its payload may lie in the half that is cut off.
func round(x float32) uint32 {
	bits := math.Float32bits(x)
	if x != x {
		return bits>>16 | 0x40
	}
	return (bits + 0x7fff + bits>>16&1) >> 16
}
