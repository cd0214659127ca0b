// Package supervisor is the process that owns one fabric. Package emu starts it as PID 1 of new PID, mount
// and network namespaces. It has no code to take the fabric down: it exits, and the kernel does that.
package supervisor

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/cabling"
	"github.com/fabriclab/fabriclab/emu/internal/procs"
	"github.com/fabriclab/fabriclab/emu/internal/wiring"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

type supervisor struct {
	// These are set before any call but Boot is served.
	config  protocol.BootRequest
	started time.Time
	network *wiring.Network
	plan    *topo.Plan
	table   *procs.Table
	daemons *procs.Daemons
	meter   func() *cabling.Meter

	ready   atomic.Bool
	release atomic.Pointer[func()]

	// changing guards the rest.
	changing sync.Mutex
	cables   *cabling.Cables
	// faults says of each failed part whether it failed silently.
	faults  map[api.Target]bool
	history []api.Event
}

// Run boots a fabric and serves it, until the lifeline breaks or a signal comes.
func Run() error {
	if os.Getpid() != 1 {
		return errors.New("only fabriclab itself can start a supervisor: use fabriclab up")
	}
	runtime.LockOSThread() // so that no other goroutine takes the main thread into a node
	// A fork holds its P until the child has been executed, and must not stall all other work.
	runtime.GOMAXPROCS(runtime.NumCPU() + starters())
	procs.Hurry()
	ctx, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer end()
	go func() {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			end()
		}
	}()
	conn, err := rpc.FileConn(os.NewFile(protocol.BootFD, "boot"))
	if err != nil {
		return err
	}
	s := &supervisor{faults: map[api.Target]bool{}}
	booting := rpc.Server{}
	protocol.Boot.Handle(booting, s.boot)
	go func() {
		if booting.Serve(conn) != nil {
			end()
		}
	}()
	<-ctx.Done()
	if release := s.release.Load(); release != nil {
		(*release)()
	}
	return nil
}

func (s *supervisor) serve(listener *net.UnixListener) {
	server := rpc.Server{}
	protocol.Status.Handle(server, s.status)
	protocol.Wiring.Handle(server, s.wiring)
	protocol.Logs.Handle(server, s.logs)
	protocol.Node.Handle(server, onceReady(s, s.node))
	protocol.Routes.Handle(server, onceReady(s, s.routes))
	protocol.Endpoint.Handle(server, onceReady(s, s.endpoint))
	protocol.Tables.Handle(server, onceReady(s, s.bridgeTables))
	protocol.Exec.Handle(server, onceReady(s, s.exec))
	protocol.PingAll.Handle(server, onceReady(s, s.pingAll))
	protocol.Trace.Handle(server, onceReady(s, s.trace))
	protocol.Probe.Handle(server, onceReady(s, s.probe))
	protocol.Capture.Handle(server, onceReady(s, s.capture))
	protocol.Apply.Handle(server, onceReady(s, s.apply))
	protocol.History.Handle(server, s.changes)
	protocol.Usage.Handle(server, onceReady(s, s.usage))
	protocol.Load.Handle(server, onceReady(s, s.load))
	protocol.Enter.Handle(server, onceReady(s, s.enter))
	protocol.Outlive.Handle(server, outlive)
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a call ends
			continue
		}
		go server.Serve(conn) //nolint:errcheck // the caller has been told
	}
}

func onceReady[Request, Result any](s *supervisor, handler rpc.Handler[Request, Result]) rpc.Handler[Request, Result] {
	return func(ctx context.Context, caller *rpc.Caller, request Request) (result Result, err error) {
		if !s.ready.Load() {
			return result, errors.New("the fabric is still booting")
		}
		return handler(ctx, caller, request)
	}
}

// throttled passes on at most twenty reports a second, and each stage's last. It is not safe for concurrent use.
func throttled(caller *rpc.Caller) func(api.Progress) {
	var last time.Time
	return func(progress api.Progress) {
		if progress.Done == progress.Total || time.Since(last) > 50*time.Millisecond {
			last = time.Now()
			caller.Report(progress)
		}
	}
}
