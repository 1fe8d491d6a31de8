package report

import (
	"cmp"
	"fmt"
	"slices"
)

// settings lists those that differ first. One that a run's kind of data does not have is no difference.
func settings(runs []*run) section {
	t := runTable("Settings", "Flag", runs)
	for i, r := range runs {
		r.settings.Each(func(flag string, value any) {
			at := slices.IndexFunc(t.Rows, func(line row) bool { return line.Key.Name == "--"+flag })
			if at < 0 {
				at = len(t.Rows)
				t.add(key{Name: "--" + flag}, slices.Repeat([]string{absent}, len(runs))...)
			}
			t.Rows[at].Cells[i] = cmp.Or(fmt.Sprint(value), absent)
		})
	}
	var different, same []row
	for _, line := range t.Rows {
		if given := slices.DeleteFunc(slices.Clone(line.Cells), func(cell string) bool { return cell == absent }); len(slices.Compact(given)) > 1 {
			line.Style, line.Flag = "marked", "differs"
			different = append(different, line)
		} else {
			same = append(same, line)
		}
	}
	t.Rows = append(different, same...)
	lead := "Each under its flag's name."
	if different != nil {
		lead += " Those in which the runs differ come first, and are marked."
	} else if len(runs) > 1 {
		lead += " The runs differ in none that they share."
	}
	return section{ID: "settings", Title: "Settings", Lead: lead, Blocks: []block{{Table: t}}}
}
