package partition_test

import (
	"testing"

	"github.com/weftgraph/weft/partition"
	"github.com/weftgraph/weft/partition/partitiontest"
)

func TestEveryMethodConforms(t *testing.T) {
	for _, method := range partition.Methods() {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			partitiontest.Conform(t, method)
		})
	}
}
