package launch

import (
	"fmt"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cpu"
	"github.com/weftgraph/weft/spmd"
)

// DeviceOptions say what a rank should compute on.
type DeviceOptions struct {
	Threads int // zero for this rank's share of the processors
}

// A Station is a rank's device, joined to those of the other ranks.
type Station struct {
	Kind   string // "cpu"
	Device *kernels.Device
	Team   *spmd.Team
	Notes  []string // what was chosen and why, for the user
}

// OpenStation gives a rank its device. All ranks call it together.
func OpenStation(world *spmd.World, options DeviceOptions) (*Station, error) {
	all := seats(world)
	if options.Threads == 0 {
		options.Threads = fairThreads(all, world.Rank())
	}
	device, err := cpu.Open(options.Threads)
	if err != nil {
		return nil, err
	}
	return &Station{Kind: "cpu", Device: device, Team: world.NewTeam(device, nil), Notes: []string{describe(world, device)}}, nil
}

// Close frees the device after a run that went well.
func (s *Station) Close() error { return s.Device.Close() }

func describe(world *spmd.World, device *kernels.Device) string {
	if world.Size() == 1 {
		return "1 rank on " + device.Name()
	}
	return fmt.Sprintf("%d ranks over %s; rank 0 on %s", world.Size(), world.Transport(), device.Name())
}
