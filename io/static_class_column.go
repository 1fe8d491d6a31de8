package io

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/io/internal/table"
)

var classHeading = regexp.MustCompile(`(?i)^(y|(labels?|class|classes|targets?|class[_ ]?label)([_ ]?id)?)$`)

// classColumns are those of a table of features that hold the answer, and so are no features.
type classColumns struct {
	header    []string // nil if there is none
	leftOut   []bool   // by column
	class     int      // the one among them that can give the labels, or -1
	byWords   bool     // whether only its words show that it is the class
	fractions bool     // whether it has a number that is not whole
}

// findClasses moves from a table's first row to its first node's, or returns nil. The class is the
// column that --label-column names in this file, or else a last column of words, as in Cora's form,
// or else the last with a class's heading, or else the last if this file is that of the labels.
func (f *featureFile) findClasses(rows *table.Reader, id int, header bool) (*classColumns, error) {
	c := &classColumns{leftOut: make([]bool, len(rows.Cells)), class: -1}
	name, given := f.options.LabelColumn, -1
	if isSameTable(f.options.Features, f.options.Labels) {
		var err error
		if given, err = findLabelColumn(name, rows, id); err != nil {
			return nil, err
		}
	}
	if header {
		if c.header = texts(rows.Cells); !rows.Next() {
			return nil, rows.Err()
		}
	}
	hasAxes := len(columnsNamed(c.header, []string{"x", "X"})) == 1
	for column := id + 1; column < len(c.header); column++ {
		switch heading := c.header[column]; {
		case heading == name && name != "" && !isNumber(name):
			c.leftOut[column] = true
		case hasAxes && strings.EqualFold(heading, "y"):
			if column != given {
				f.note(f.path + ": warning: y beside x is read as a coordinate, and stays a feature; if it is the class, head it label")
			}
		case classHeading.MatchString(heading):
			c.leftOut[column], c.class = true, column
		}
	}
	last := len(rows.Cells) - 1
	cell := string(rows.Cells[last])
	switch inWords := last > id+1 && !isNumber(cell) && !marksMissing(cell); {
	case given >= 0 && (name != "" || inWords || c.class < 0):
		c.class = given
	case inWords:
		c.class, c.byWords = last, !c.leftOut[last]
	}
	if c.class >= 0 {
		c.leftOut[c.class] = true
	}
	return c, nil
}

func isFraction(cell []byte) bool {
	x, err := strconv.ParseFloat(strings.Replace(string(cell), ",", ".", 1), 64)
	return err == nil && !math.IsNaN(x) && x != math.Trunc(x)
}

// useClasses says what was left out of the features, and takes the labels from it if no other file gives them.
func (f *featureFile) useClasses(c *classColumns) error {
	names, o := columns{header: c.header}, &f.options
	var left []string
	for column, isLeft := range c.leftOut {
		if isLeft {
			left = append(left, names.name(column))
		}
	}
	if left == nil {
		return nil
	}
	var use string
	switch given := isSameTable(o.Features, o.Labels); {
	case o.Labels != "" && !given:
		use = "the classes are those of " + shownPath(o.Labels)
	case f.kept != nil && len(f.Classes) == 0:
		use = "the dataset has no labels, so new nodes get none"
	case c.fractions && !given:
		use = names.name(c.class) + " has fractions, so it gives no classes"
	case isPipe(o.Features):
		return fmt.Errorf("%s holds the class in %s, so it must be read twice; save it as a file, or give the classes with --labels", f.path, names.name(c.class))
	default:
		o.Labels, o.LabelColumn = o.Features, strconv.Itoa(c.class+1)
		use = "the class is " + names.name(c.class)
	}
	if slices.ContainsFunc(c.header, classHeading.MatchString) {
		use += "; to keep a column as a feature, give it another heading"
	}
	f.note(fmt.Sprintf("%s: left out of the features: %s; %s", f.path, table.List(slices.Compact(left)), use))
	return nil
}
