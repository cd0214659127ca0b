package supervisor

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/cabling"
	"github.com/fabriclab/fabriclab/emu/internal/procs"
	"github.com/fabriclab/fabriclab/emu/internal/wiring"
	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/registry"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

// starters is how many daemons start at once: enough to keep the CPUs busy while some wait for the kernel's locks.
func starters() int { return 4 * runtime.NumCPU() }

func (s *supervisor) boot(ctx context.Context, caller *rpc.Caller, request protocol.BootRequest) (none rpc.None, err error) {
	topology := request.Wiring
	var plan []byte
	if topology.SwitchCentric {
		if err := checkIDSpace(topology); err != nil {
			return none, err
		}
	} else {
		if s.plan, err = topology.Plan(); err != nil {
			return none, err
		}
		plan = s.plan.Bytes()
	}
	s.config, s.started = request, time.Now()
	s.network, s.table = wiring.New(topology), procs.NewTable()
	s.cables, s.daemons = cabling.New(s.network), procs.NewDaemons(request, s.network, s.table)
	s.meter = sync.OnceValue(func() *cabling.Meter { return cabling.NewMeter(s.network) })

	// From here on the fabric can be listed and taken down. Nothing has been built yet.
	listener, release, err := registry.Claim(request.Name)
	if err != nil {
		return none, err
	}
	s.release.Store(&release)
	go s.serve(listener)
	if err := procs.FurnishFabric(topology, plan); err != nil {
		return none, err
	}
	if s.daemons.First.IsFabricd() {
		if err := os.WriteFile(procs.PlanPath+contract.CommonSuffix, nil, 0o600); err != nil {
			return none, err
		}
	}
	if err := s.build(ctx, throttled(caller)); err != nil {
		return none, err
	}
	if err := s.startHost(ctx, throttled(caller)); err != nil {
		return none, err
	}
	if err := s.converge(ctx, caller); err != nil {
		return none, err
	}
	s.ready.Store(true)
	return none, nil
}

// build starts each server's daemon while later servers are still being wired.
func (s *supervisor) build(ctx context.Context, report func(api.Progress)) error {
	servers := len(s.network.Servers())
	wired := make(chan topo.NodeID, servers)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(wired)
		fittings := wiring.Fittings{PacketBytes: cabling.PacketBytes(s.config.Rate), Hooks: s.daemons.First.IsFabricd()}
		return s.network.Build(ctx, fittings, func(server topo.NodeID) error {
			err := s.shape(s.network.Nodes[server].Cables)
			wired <- server
			return err
		})
	})
	var counting sync.Mutex
	progress := api.Progress{Stage: "booting servers", Total: servers}
	count := starters()
	if s.daemons.First.IsFabricd() {
		count /= 2 // it waits for nothing else, and more would only spin on those locks
	}
	for range count {
		group.Go(func() error {
			for server := range wired {
				if !s.isHost(server) {
					if err := s.settle(ctx, server); err != nil || ctx.Err() != nil {
						return err
					}
				}
				counting.Lock()
				progress.Done++
				report(progress)
				counting.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *supervisor) shape(cables []topo.CableID) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, cable := range cables {
		if err := s.cables.Set(cable, cabling.State{Impairment: s.usual(cable)}, 0); err != nil {
			return err
		}
	}
	return nil
}

// usual is the state of a cable that has not been impaired.
func (s *supervisor) usual(cable topo.CableID) api.Impairment {
	given := s.network.Qualities[cable]
	return api.Impairment{Rate: cmp.Or(api.Rate(given.BitsPerSecond), s.config.Rate), Delay: given.Delay, Loss: api.Percent(given.LossPercent)}
}

func (s *supervisor) settle(ctx context.Context, server topo.NodeID) error {
	if s.config.Daemon == api.NoDaemon {
		return nil
	}
	return s.daemons.Settle(ctx, server)
}
