package emu

import (
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/rpc"
)

// PingAll sends one echo for every ordered pair of live servers, or for a sample. Loss is a result,
// not an error. Progress may be nil.
func (f *Fabric) PingAll(ctx context.Context, options PingOptions, progress func(Progress)) (api.PingResult, error) {
	call, err := start(ctx, f, protocol.PingAll, options)
	if err != nil {
		return api.PingResult{}, err
	}
	return call.Wait(progress)
}

// Trace sends a packet and returns the nodes on whose ports it was seen. If it does not arrive, the
// error matches ErrFailed and says how far it came.
func (f *Fabric) Trace(ctx context.Context, from, to string) (api.Trace, error) {
	return ask(ctx, f, protocol.Trace, api.Pair{From: from, To: to})
}

// Load returns the packets and bytes that have crossed each cable of Topology, in each direction.
func (f *Fabric) Load(ctx context.Context) (api.Load, error) {
	return ask(ctx, f, protocol.Load, rpc.None{})
}

// Probe is a running stream of echoes.
type Probe struct{ call *rpc.Call[api.ProbeResult] }

// Probe starts sending an echo at each interval, of a millisecond or more. Ending the context discards the probe.
func (f *Fabric) Probe(ctx context.Context, from, to string, interval time.Duration) (*Probe, error) {
	call, err := begin(ctx, f, protocol.Probe, protocol.ProbeRequest{Pair: api.Pair{From: from, To: to}, Interval: interval})
	if err != nil {
		return nil, err
	}
	return &Probe{call}, nil
}

// Stop waits for the echoes still in flight and returns the result.
func (p *Probe) Stop() (api.ProbeResult, error) { return stop(p.call) }

func stop[Result any](call *rpc.Call[Result]) (Result, error) {
	_ = call.Signal(syscall.SIGINT) // if the call has ended, Wait says why
	return call.Wait(nil)
}

// Capture is a running packet capture.
type Capture struct {
	call    *rpc.Call[protocol.CaptureResult]
	streams *streams
}

// CaptureResult counts the frames written, and those that came too fast to keep.
type CaptureResult = protocol.CaptureResult

// Capture starts writing every frame on a node's ports to w, as pcapng.
func (f *Fabric) Capture(ctx context.Context, node string, w io.Writer) (*Capture, error) {
	streams := &streams{}
	defer streams.closeLent()
	file, err := streams.writer(w)
	if err != nil {
		return nil, err
	}
	call, err := begin(ctx, f, protocol.Capture, node, file)
	if err != nil {
		return nil, err
	}
	return &Capture{call, streams}, nil
}

// Stop asks the capture to end. Wait then returns.
func (c *Capture) Stop() { _ = c.call.Signal(syscall.SIGINT) } // if the call has ended, Wait says why

// Wait returns once the capture has been stopped, or its reader has gone, and all of it is written.
func (c *Capture) Wait() (CaptureResult, error) {
	result, err := c.call.Wait(nil)
	return result, errors.Join(err, c.streams.wait())
}
