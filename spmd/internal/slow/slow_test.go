package slow

import (
	"testing"
	"time"
)

func TestThrottleQueuesBytesAndAddsLatencyOnce(t *testing.T) {
	delay, start := Throttle(1000, time.Second), time.Unix(100, 0)
	for _, c := range []struct{ at, bytes, due int }{{0, 2000, 3}, {1, 1000, 4}, {10, 0, 11}} {
		if due := delay(start.Add(time.Duration(c.at)*time.Second), c.bytes).Sub(start); due != time.Duration(c.due)*time.Second {
			t.Errorf("%+v leaves after %v", c, due)
		}
	}
}
