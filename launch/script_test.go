package launch

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBashReadsQuotedWordsBack(t *testing.T) {
	words := []string{"", "~", "a=b", "it's", "$'\\n'", "\n#SBATCH --hold", "é\tb", "{a,b}", "!x"}
	for b := 1; b < 256; b++ {
		words = append(words, string([]byte{byte(b)}), string([]byte{'\n', byte(b), 'a'}))
	}
	line := shellWords(words)
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+line).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) || strings.ContainsAny(line, "\r\n") {
		t.Errorf("got %q (%v) from %s", got, err, line)
	}
}

func TestTimeLimitsAreReadAsSlurmDoes(t *testing.T) {
	for text, minutes := range map[string]time.Duration{"": 0, "UNLIMITED": 0, "90": 90, "2:01": 3, "4:05:00": 245, "1-2": 1560, "1-2:03": 1563, "1-2:03:00": 1563} {
		if got, ok := (SlurmJob{Time: text}).limit(); !ok || got != minutes*time.Minute {
			t.Errorf("%q is %v", text, got)
		}
	}
}
