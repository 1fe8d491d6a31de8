// Package usage marks errors that lie in the command line, for which weft exits with status 2.
package usage

import (
	"errors"
	"fmt"
	"strings"
)

type wrong struct{ error }

func (w wrong) Unwrap() error { return w.error }

// Errorf is fmt.Errorf for a wrong command line.
func Errorf(format string, args ...any) error { return wrong{fmt.Errorf(format, args...)} }

// Is reports whether an error came from Errorf.
func Is(err error) bool { return errors.As(err, new(wrong)) }

// Either lists two or more choices, as in "a, b or c".
func Either(choices []string) string {
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
