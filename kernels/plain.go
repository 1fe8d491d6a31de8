package kernels

import "github.com/weftgraph/weft/kernels/internal/backend"

// Plain returns a device that runs each operation's Go definition. It is slow, and is the
// oracle against which the other devices are tested.
func Plain() *Device { return NewDevice(&plain{}) }

type plain struct{ backend.Host }

func (*plain) Name() string                  { return "plain Go" }
func (*plain) NewStream(bool) backend.Stream { return plainStream{} }

type plainStream struct{ backend.HostStream }

func (plainStream) Launch(call *backend.Call) { call.Op.(Op).define() }
