package spmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weftgraph/weft/spmd/internal/slow"
)

// Slow makes the host's transport worse, for benchmarks and tests, before [World.Run]. How is a list such as
//
//	bandwidth=5e7,latency=50us,jitter=1ms,only=all-reduce
//
// with the bandwidth in bytes a second from this rank, and only all-reduce or all-to-all, or else every collective.
func (w *World) Slow(how string) error {
	var bandwidth float64
	var latency, jitter time.Duration
	var only []Kind
	for item := range strings.SplitSeq(how, ",") {
		var err error
		switch name, value, _ := strings.Cut(item, "="); {
		case name == "bandwidth":
			bandwidth, err = strconv.ParseFloat(value, 64)
		case name == "latency":
			latency, err = time.ParseDuration(value)
		case name == "jitter":
			jitter, err = time.ParseDuration(value)
		case item == "only=all-reduce":
			only = append(only, AllReduce, AllReduceHalf)
		case item == "only=all-to-all":
			only = append(only, AllToAll)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil || !(bandwidth >= 0) || min(latency, jitter) < 0 {
			return fmt.Errorf("%q is not understood; write it like bandwidth=5e7,latency=50us,jitter=1ms,only=all-reduce", item)
		}
	}
	heeds := func() bool { return only == nil || slices.Contains(only, w.exchange.kind) }
	if w.size > 1 && (bandwidth > 0 || latency > 0) {
		w.link = &slow.Link{Link: w.link, Delay: slow.Throttle(bandwidth, latency), Heeds: heeds}
	}
	if w.size > 1 && jitter > 0 {
		w.link = &slow.Link{Link: w.link, Delay: slow.Jitter(jitter), Heeds: heeds}
	}
	return nil
}
