package main

import (
	"fmt"
	stdio "io"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels/cpu"
)

// A table is what a part finds.
type table struct {
	rows [][]string // the first is the header
	note string     // for the caption, after the machine and the rounds
	gaps error      // why some cells say that they failed
}

func newTable(header ...string) table { return table{rows: [][]string{header}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t table) markdown(rounds int) string {
	var text strings.Builder
	for i, cells := range t.rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(cells)))
		}
	}
	fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(fmt.Sprintf("Machine: %s. Rounds: %d. %s", machine(), rounds, t.note)))
	return text.String()
}

func machine() string {
	model := runtime.GOARCH
	about, _ := os.ReadFile("/proc/cpuinfo") // or else the architecture will do
	if found := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(about); found != nil {
		model = string(found[1])
	}
	cores := "1 core"
	if runtime.NumCPU() > 1 {
		cores = fmt.Sprint(runtime.NumCPU(), " cores")
	}
	return fmt.Sprintf("%s, %s, %s", model, cores, strings.ToUpper(cpu.InstructionSets()[0]))
}

// code sets flags as they are written in the page.
func code(flags string) string {
	if flags == "" {
		return "defaults"
	}
	return "`" + flags + "`"
}

// manualPages hold the tables, unless -page names another.
var manualPages = []string{"docs/performance.md", "docs/accuracy.md"}

// A place is where a table stands: its page's text up to the end of the first marker, and from the second on.
type place struct{ page, before, after string }

// findTable returns a table's place in the first of the pages that has its markers.
func findTable(pages []string, name string) (place, error) {
	opening, closing := "<!-- bench: "+name+" -->\n", "<!-- end: "+name+" -->"
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			return place{}, fmt.Errorf("%w; run make bench from the repository's root, or name the page with -page", err)
		}
		before, rest, _ := strings.Cut(string(text), opening)
		if _, after, found := strings.Cut(rest, closing); found {
			return place{page, before + opening, closing + after}, nil
		}
	}
	return place{}, fmt.Errorf("there is no place for the table %s in %s; add the lines %s and %s",
		name, strings.Join(pages, " or "), strings.TrimSpace(opening), closing)
}

func rewriteTable(pages []string, name, markdown string) error {
	at, err := findTable(pages, name)
	if err != nil {
		return err
	}
	return io.WriteFile(at.page, func(w stdio.Writer) error {
		_, err := fmt.Fprint(w, at.before, markdown, at.after)
		return err
	})
}
