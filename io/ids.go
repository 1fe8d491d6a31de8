package io

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/weftgraph/weft/io/internal/idtable"
)

// IDs is the table of users' own ids, by node. Ids are text: 007 and 7 are different nodes.
// In a bipartite graph sources and destinations have separate ids, so one text may name two nodes.
type IDs struct {
	Names []string
	// Sides holds 0 for a source and 1 for a destination. It is nil unless the graph is bipartite.
	Sides []uint8
}

// numbering gives ids their nodes while a file is read.
type numbering struct {
	IDs
	bipartite bool
	tables    [2]idtable.Table // by sideOf
	nodes     [2][]int32       // by a table's numbers if the graph is bipartite; otherwise those are the nodes
}

func newNumbering(bipartite bool) *numbering { return &numbering{bipartite: bipartite} }

// sideOf is the side under which an id is kept.
func (n *numbering) sideOf(side uint8) uint8 {
	if n.bipartite {
		return side
	}
	return 0
}

// node returns the node of an id on one side, which is new if the id is.
func (n *numbering) node(id []byte, side uint8) int32 {
	return n.admit(n.tables[n.sideOf(side)].Add(id), id, side)
}

// admit is nodeOf for a number that may be new.
func (n *numbering) admit(number int32, id []byte, side uint8) int32 {
	if n.bipartite && int(number) == len(n.nodes[side]) {
		n.nodes[side], n.Sides = append(roomy(n.nodes[side], 1), int32(len(n.Names))), append(n.Sides, side)
	}
	node := n.nodeOf(number, side)
	if int(node) == len(n.Names) {
		n.Names = append(roomy(n.Names, 1), string(id))
	}
	return node
}

// nodeOf returns the node of a number in a side's table, or -1 for -1.
func (n *numbering) nodeOf(number int32, side uint8) int32 {
	if n.bipartite && number >= 0 {
		return n.nodes[side][number]
	}
	return number
}

// find returns an id's node on the given sides, or -1. It reports whether the id names two nodes.
func (n *numbering) find(id []byte, sides []uint8) (node int32, both bool) {
	node = -1
	for _, side := range sides {
		if found := n.nodeOf(n.tables[n.sideOf(side)].Find(id), side); found >= 0 {
			node, both = found, node >= 0 && found != node
		}
	}
	return node, both
}

// numberingOf numbers distinct names in their order, or else returns one that is empty or repeated.
func numberingOf(names []string) (*numbering, error) {
	n := newNumbering(false)
	for i, name := range names {
		if int(n.node([]byte(name), 0)) != i || name == "" {
			return nil, fmt.Errorf("the id %q is empty or repeated; give each node its own", name)
		}
	}
	return n, nil
}

func (n *numbering) has(id string) bool {
	node, _ := n.find([]byte(id), []uint8{0})
	return node >= 0
}

var rounded = regexp.MustCompile(`^\d\.\d+E\+\d\d$`)

// warning is the first that spoiltID has for any id.
func (n *numbering) warning() string {
	known := func(id string) bool { return !n.bipartite && n.has(id) }
	for _, name := range n.Names {
		if warning := spoiltID(name, known); warning != "" {
			return warning
		}
	}
	return ""
}

// spoiltID warns of an id that the program which saved the file has probably spoilt.
func spoiltID(name string, known func(id string) bool) string {
	cause := ""
	whole, float := strings.CutSuffix(name, ".0")
	switch {
	case float && known(whole):
		cause = fmt.Sprintf("is another node than %q; a column of whole numbers may have been saved as decimals", whole)
	case strings.Contains(name, "E+") && rounded.MatchString(name):
		cause = "looks like a long number that a spreadsheet has rounded, which merges nodes"
	case slices.Contains([]string{"NULL", "null", "NaN", "nan", "None", "N/A", "#N/A", "NA"}, name):
		cause = "may mark a missing value, but is read as a node"
	case name[0] == '#' && strings.Trim(name[1:], "0123456789") == "":
		cause = "may start a row that was commented out; a comment needs a space after its #"
	case strings.ContainsFunc(name, unicode.IsControl):
		cause = "holds a line break or a control character; a stray quote may have joined rows"
	case !norm.NFC.IsNormalString(name) && known(norm.NFC.String(name)):
		cause = "is two nodes, since its accents are encoded in two ways"
	default:
		return ""
	}
	return fmt.Sprintf("warning: the id %q %s", abridge([]byte(name)), cause)
}
