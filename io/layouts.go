package io

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgraph/weft/io/internal/table"
)

// The layouts that are recognised where --columns is not given.
const (
	jodie  = "JODIE"
	dyglib = "DyGLib"
	tgl    = "TGL"
	konect = "KONECT"
	signed = "SNAP's signed networks"
)

const jodieFeatures = "comma_separated_list_of_features"

// spread widens a header whose last cell stands over all the features, as JODIE's does.
func spread(header []string, width int) []string {
	last := len(header) - 1
	if last < len(requiredRoles) || last > width || !strings.Contains(strings.ToLower(header[last]), "feat") {
		return header
	}
	return append(header[:last], slices.Repeat(header[last:], width-last)...)
}

// recognise adds what a known layout says beyond the source, the destination and the time.
func (c *columns) recognise(widened bool) {
	last, bare := c.header[c.width-1], bareNames(c.header)
	label := slices.Index(bare, "statelabel")
	switch {
	case widened || last == jodieFeatures || label == 3:
		c.layout, c.separateIDs = jodie, c.usersAndItems() && (widened || last == jodieFeatures)
		if label < 0 {
			label = slices.Index(bare, "label")
		}
		if widened || last == jodieFeatures {
			c.features = columnsNamed(c.header, []string{last})
		}
	case bare[c.ends[0]] == "u" && bare[c.ends[1]] == "i" && bare[c.time] == "ts" && slices.Contains(bare, "label"):
		c.layout, label = dyglib, slices.Index(bare, "label")
	case slices.Contains(bare, "extroll"):
		c.layout = tgl
	}
	c.label = label
}

// usersAndItems reports whether the header suggests that sources and destinations are different things.
func (c *columns) usersAndItems() bool {
	return c.header != nil && plainName(c.header[c.ends[0]]) == "user" && slices.Contains([]string{"item", "movie", "product"}, plainName(c.header[c.ends[1]]))
}

// guess reads a table without a header. It reports whether it has a likely layout.
func (c *columns) guess(first *table.Reader) (bool, error) {
	structure, weights := first.Konect()
	c.ends, c.time = [2]int{0, 1}, c.width-1
	switch {
	case structure != "" && weights == "dynamic":
		return false, first.Errorf("in this file of KONECT's a weight of -1 removes an edge, which no event does; keep the rows that add one, or take all as events with --columns src,dst,feature,time")
	case structure != "" && c.width == 4:
		c.layout, c.separateIDs = konect, structure == "bip"
		return true, nil
	case first.Wordy():
		return false, nil
	case c.width == 4:
		t, ok := first.Calendar.Parse(first.Cells[3])
		_, rates := rating(first.Cells[2])
		c.layout, c.guessed = signed, true
		return rates && ok && isUnixTime(t), nil
	case structure != "":
		c.layout = konect
	}
	c.guessed = true
	return c.width == 3, nil
}

// rating reads a whole number from −10 to 10.
func rating(cell []byte) (negative, ok bool) {
	if negative = len(cell) > 0 && cell[0] == '-'; negative {
		cell = cell[1:]
	}
	return negative, len(cell) == 1 && isDigit(cell[0]) || string(cell) == "10"
}

func isUnixTime(t table.Instant) bool { return t.Date || t.Whole >= 1e8 }

// evidence is what the rows of a table without a header say about the guess that its last column is the time.
type evidence struct {
	others             [2]timeLikeness
	time               timeLikeness
	negative, unranked bool // of the third of four columns
}

func (e *evidence) see(rows *table.Reader, time table.Instant) {
	e.time.add(time)
	for column := range e.others {
		if l := &e.others[column]; !l.unfit && (!l.unordered || !l.small) {
			t, ok := table.ParseTime(rows.Cells[column])
			l.add(t)
			l.unfit = !ok
		}
	}
	if len(rows.Cells) == 4 {
		negative, ok := rating(rows.Cells[2])
		e.negative, e.unranked = e.negative || negative, e.unranked || !ok
	}
}

// nextFile forgets the last row, since files may come in any order.
func (e *evidence) nextFile() {
	e.others[0].begun, e.others[1].begun, e.time.begun = false, false, false
}

// judge returns an error if the guess is likely to be wrong, and a warning if nothing supports it.
func (e *evidence) judge(layout string) (warning string, err error) {
	rival := max(e.others[0].score(), e.others[1].score())
	switch {
	case layout == signed && (!e.negative || e.unranked || rival >= e.time.score()):
		return "", errors.New("the file has four columns and no header; name them with --columns, as in --columns src,dst,_,time")
	case layout == konect && e.time.small:
		return "", errors.New("the file is KONECT's, where the third column is a weight, and it has no fourth with the time; if the third is the time, say so with --columns src,dst,time")
	case rival > e.time.score():
		return "", errors.New("the file has no header, and its third column looks less like the time than another does; name the columns, as in --columns time,src,dst")
	case rival == e.time.score():
		return fmt.Sprintf("warning: the file has no header, and nothing shows that column %d is the time; confirm or change that with --columns", len(requiredRoles)), nil
	}
	return "", nil
}

// A timeLikeness watches a column for the signs of a time: numbers or dates, in order, or as large as Unix times.
type timeLikeness struct {
	unfit, unordered, varies, small, begun bool
	last                                   int64
}

func (l *timeLikeness) add(t table.Instant) {
	if l.begun {
		l.unordered, l.varies = l.unordered || t.Whole < l.last, l.varies || t.Whole != l.last
	}
	l.small, l.begun, l.last = l.small || !isUnixTime(t), true, t.Whole
}

// score ranks the columns of a file without a header.
func (l *timeLikeness) score() (score int) {
	if !l.unfit && !l.unordered && l.varies {
		score++
	}
	if !l.unfit && !l.small {
		score += 2
	}
	return score
}
