package backend

import (
	"regexp"
	"strings"
)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)

// CName spells a Go name as C and CUDA sources do: GRUGrad is gru_grad.
func CName(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}
