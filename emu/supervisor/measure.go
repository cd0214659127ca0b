package supervisor

import (
	"context"
	"fmt"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/measure"
	"github.com/fabriclab/fabriclab/emu/internal/procs"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

// patience is how long an answer may take: a base, and the longest delay that a round trip can meet.
func (s *supervisor) patience(base time.Duration) time.Duration {
	s.changing.Lock()
	defer s.changing.Unlock()
	return base + api.Status{Impaired: s.impaired()}.LongestRoundTrip()
}

func (s *supervisor) pingAll(ctx context.Context, caller *rpc.Caller, options api.PingOptions) (api.PingResult, error) {
	if options.Sample < 0 {
		return api.PingResult{}, fmt.Errorf("cannot sample %d pairs", options.Sample)
	}
	sweep := measure.Sweep{Network: s.network, Patience: s.patience(time.Second), Report: throttled(caller)}
	s.changing.Lock()
	live := func(node topo.NodeID) bool { return s.conditionOf(s.network.Nodes[node].Name) == procs.Running }
	for id := range topo.NodeID(len(s.network.Servers())) {
		if live(id) {
			sweep.Live = append(sweep.Live, topo.ServerID(id))
		}
	}
	sweep.Islands = s.network.Islands(func(id topo.CableID) bool {
		ends := s.network.Cables[id]
		return !s.carries(id) || !live(ends[0].Node) || !live(ends[1].Node)
	})
	s.changing.Unlock()
	return sweep.Run(ctx, options)
}

func (s *supervisor) findPair(pair api.Pair) (from, to topo.NodeID, err error) {
	if from, err = s.network.FindKind(topo.Server, pair.From); err == nil {
		to, err = s.network.FindKind(topo.Server, pair.To)
	}
	return from, to, err
}

func (s *supervisor) trace(ctx context.Context, _ *rpc.Caller, pair api.Pair) (api.Trace, error) {
	from, to, err := s.findPair(pair)
	if err != nil {
		return api.Trace{}, err
	}
	return measure.Trace(ctx, s.network, from, to, s.patience(300*time.Millisecond))
}

func (s *supervisor) probe(ctx context.Context, caller *rpc.Caller, request protocol.ProbeRequest) (api.ProbeResult, error) {
	from, to, err := s.findPair(request.Pair)
	if err != nil {
		return api.ProbeResult{}, err
	}
	if request.Interval < time.Millisecond {
		return api.ProbeResult{}, fmt.Errorf("a probe's interval is at least 1ms, not %s", request.Interval)
	}
	probe, err := measure.NewProbe(s.network.Namespace(from), topo.ServerID(to))
	if err != nil {
		return api.ProbeResult{}, err
	}
	caller.Report(api.Progress{})
	result, err := probe.Run(caller.UntilSignal(ctx), request.Interval, func() time.Duration { return s.patience(500 * time.Millisecond) })
	result.Pair = request.Pair
	return result, err
}

func (s *supervisor) capture(ctx context.Context, caller *rpc.Caller, name string) (protocol.CaptureResult, error) {
	node, err := s.network.Find(name)
	if err != nil {
		return protocol.CaptureResult{}, err
	}
	if len(caller.Files) != 1 {
		return protocol.CaptureResult{}, errNoDescriptors
	}
	return measure.Capture(caller.UntilSignal(ctx), s.network, node, caller.Files[0], func() { caller.Report(api.Progress{}) })
}

func (s *supervisor) load(context.Context, *rpc.Caller, rpc.None) (api.Load, error) {
	return s.meter().Read()
}
