package io

import (
	"slices"
	"strings"
)

var requiredRoles = []string{"src", "dst", "time"}

var usualNames = map[string][]string{
	"src":  {"src", "source", "from", "u", "user", "sender", "head"},
	"dst":  {"dst", "destination", "dest", "target", "to", "v", "i", "item", "receiver", "recipient", "tail"},
	"time": {"time", "timestamp", "ts", "t", "date", "datetime"},
}

// rarerNames count only for a role that no column has by a usual name.
var rarerNames = map[string][]string{
	"src":  {"fromnode", "sourcenode", "srcnode", "node1", "fromaddress", "fromuser", "sourcesubreddit"},
	"dst":  {"tonode", "targetnode", "dstnode", "node2", "toaddress", "touser", "targetsubreddit", "movie", "product"},
	"time": {"timestamp", "datetime", "unixts", "unixtime", "unixtimestamp", "timestep", "eventtime", "createdat"},
}

// firstColumnTimes name the time only in the first column, where TGB has it, and only if no other column is among them.
var firstColumnTimes = []string{"year", "month", "day", "hour", "step"}

// tgbEnds are the sources and destinations that TGB's files name by their subject.
var tgbEnds = [][]string{{"nation", "tradingnation"}, {"user", "genre"}, {"user", "subreddit"}, {"src", "subreddit"}, {"useraddress", "tokenaddress"}}

// plainName is a heading in lower case, without a trailing "id".
func plainName(cell string) string {
	return strings.TrimRight(strings.TrimSuffix(strings.ToLower(strings.TrimLeft(cell, "#%")), "id"), " _-")
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

// bareNames are plain names without their separators.
func bareNames(header []string) (names []string) {
	for _, cell := range header {
		names = append(names, separators.Replace(plainName(cell)))
	}
	return names
}

func columnsNamed(header, names []string) (found []int) {
	for column, name := range header {
		if slices.Contains(names, name) {
			found = append(found, column)
		}
	}
	return found
}

// rolesOfUsualNames reports whether a header names each role exactly once.
func rolesOfUsualNames(header []string) (map[string][]int, bool) {
	roles, plain := map[string][]int{}, make([]string, len(header))
	for column, cell := range header {
		plain[column] = plainName(cell)
	}
	for role, names := range usualNames {
		roles[role] = columnsNamed(plain, names)
	}
	return roles, checkCounts(roles, requiredRoles) == nil
}

// rolesOfKnownNames is rolesOfUsualNames with the rarer names too.
func rolesOfKnownNames(header []string) (map[string][]int, bool) {
	roles, _ := rolesOfUsualNames(header)
	bare := bareNames(header)
	for role, names := range rarerNames {
		if roles[role] == nil {
			roles[role] = columnsNamed(bare, names)
		}
	}
	if found := columnsNamed(bare, firstColumnTimes); roles["time"] == nil && slices.Equal(found, []int{0}) {
		roles["time"] = found
	}
	if date, clock := slices.Index(bare, "date"), slices.Index(bare, "time"); len(roles["time"]) == 2 && min(date, clock) >= 0 {
		roles["time"], roles["clock"] = []int{date}, []int{clock}
	}
	for _, ends := range tgbEnds {
		if roles["dst"] == nil && len(bare) > 2 && slices.Equal(bare[1:3], ends) {
			roles["src"], roles["dst"] = []int{1}, []int{2}
		}
	}
	return roles, checkCounts(roles, requiredRoles) == nil
}
