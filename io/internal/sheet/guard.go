package sheet

import (
	"regexp"
	"strings"
	"unicode"
)

var plainNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// needsGuard reports whether a spreadsheet would run the text as a formula, or would once the
// apostrophes at its start were gone. The second case makes the guard reversible.
func needsGuard(text string) bool {
	for _, r := range strings.TrimLeft(text, "'") {
		if strings.ContainsRune("=+-@\t\r", r) {
			return !plainNumber.MatchString(text)
		}
		if !unicode.IsSpace(r) {
			break
		}
	}
	return false
}

// guard puts an apostrophe before text that needs one to stay text in a spreadsheet.
func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// Unguard returns the text that a cell of delimited text was written for, in the cell's own memory.
func Unguard(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && needsGuard(string(cell[1:])) {
		return cell[1:]
	}
	return cell
}
