package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/profile"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

var errNoDaemons = errors.New("this fabric runs no daemons")

func (s *supervisor) usage(context.Context, *rpc.Caller, rpc.None) ([]api.Usage, error) {
	return s.daemons.Usage()
}

// upgrade stops each daemon only when its successor can start, so no server is long without one.
func (s *supervisor) upgrade(ctx context.Context, change api.Change) error {
	if s.config.Daemon == api.NoDaemon {
		return errNoDaemons
	}
	if profile.Is(change.Daemon) != profile.Is(s.config.Daemon) {
		return fmt.Errorf("cannot go from %s to %s: a profile sets a server up differently from a program, so boot another fabric", s.config.Daemon, change.Daemon)
	}
	program := s.daemons.Program(change.Daemon)
	if _, err := program.Profile(); err != nil {
		return err
	}
	waiting := make([]topo.NodeID, len(change.Targets))
	for i, part := range change.Targets {
		waiting[i] = s.nodeOf(part)
	}
	return s.roll(waiting, func(server topo.NodeID) error { return s.daemons.Replace(ctx, server, program) })
}

// roll replaces many daemons at a time but never two neighbours, so that each new one has working ones to
// learn from. After an error it begins no more.
func (s *supervisor) roll(waiting []topo.NodeID, replace func(topo.NodeID) error) (err error) {
	type outcome struct {
		server topo.NodeID
		err    error
	}
	outcomes, busy := make(chan outcome), map[topo.NodeID]bool{}
	free := func(server topo.NodeID) bool {
		return !busy[server] && (s.plan == nil ||
			!slices.ContainsFunc(s.plan.Links(topo.ServerID(server)), func(link topo.Link) bool { return busy[topo.NodeID(link.Peer)] }))
	}
	for {
		for err == nil && len(busy) < 2*starters() {
			next := slices.IndexFunc(waiting, free)
			if next < 0 {
				break
			}
			server := waiting[next]
			waiting, busy[server] = slices.Delete(waiting, next, next+1), true
			go func() { outcomes <- outcome{server, replace(server)} }()
		}
		if len(busy) == 0 {
			return err
		}
		done := <-outcomes
		delete(busy, done.server)
		err = cmp.Or(err, done.err)
	}
}
