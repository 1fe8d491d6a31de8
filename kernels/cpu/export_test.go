package cpu

import "github.com/weftgraph/weft/kernels"

// OpenEager returns a device that shares even the smallest operations among all its threads.
func OpenEager(threads int) (*kernels.Device, error) { return open(threads, 1) }
