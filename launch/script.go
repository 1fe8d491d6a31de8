package launch

import (
	"context"
	_ "embed" // for the template
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/weftgraph/weft/io"
)

//go:embed script.sh.tmpl
var scriptText string

// Script returns the batch script of a job that has passed [SlurmJob.Check].
func (j SlurmJob) Script() string {
	var script strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"words": shellWords, "word": shellWord, "directive": directive}).Parse(scriptText)).
		Execute(&script, map[string]any{
			"Job": j, "Options": j.options(), "Environment": j.environment(),
			"Log": io.RankLog(j.Run, 0), "Checkpoints": filepath.Join(j.Run, "checkpoint"),
		})
	if err != nil {
		panic(err) // the template is fixed
	}
	return script.String()
}

// environment returns the lines of shell that give the ranks their libraries.
func (j SlurmJob) environment() (lines string) {
	if len(j.Modules) > 0 {
		lines = "command -v module >/dev/null || source /etc/profile\nmodule load " + shellWords(j.Modules) + " || exit\n"
	}
	if library := os.Getenv("WEFT_LIBMPI"); library != "" {
		lines += "export WEFT_LIBMPI=" + shellWord(library) + "\n"
	}
	return lines
}

// Rehearse returns a command that runs here and now, with the job's modules loaded.
func (j SlurmJob) Rehearse(ctx context.Context, command ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/bash", "-c", "{ :\n"+j.environment()+"} >&2\nexec "+shellWords(command))
}

var (
	plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	// Some releases of sbatch take these for the start of another job, wherever in a line they are.
	jobSeparator = regexp.MustCompile(`(?i)(het|pack)(job)`)
)

// shellWord quotes text for bash. It stays on one line, since sbatch reads the script too.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	quoted := []byte("$'")
	for _, b := range []byte(text) {
		if b < ' ' || b >= 0x7f || b == '\'' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\x%02x`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + "'"
}

func shellWords(texts []string) string {
	var words []string
	for _, text := range texts {
		words = append(words, shellWord(text))
	}
	return strings.Join(words, " ")
}

// directive quotes an option for an #SBATCH line. No shell reads that: sbatch expands nothing,
// and lets a backslash escape any character, within quotes too.
func directive(option string) string {
	if name, value, _ := strings.Cut(option, "="); !plainWord.MatchString(option) {
		option = name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	return jobSeparator.ReplaceAllString(option, `$1\$2`)
}
