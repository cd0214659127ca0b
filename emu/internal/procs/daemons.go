package procs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/wiring"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/topo"
)

// Condition is what a server's daemon should be.
type Condition syscall.Signal

// The conditions, each the signal that brings it about.
const (
	Running = Condition(syscall.SIGCONT)
	Frozen  = Condition(syscall.SIGSTOP)
	Killed  = Condition(syscall.SIGKILL)
)

// Daemons runs one program in every server.
type Daemons struct {
	// First is what the fabric boots with.
	First Program

	config  protocol.BootRequest
	network *wiring.Network
	table   *Table
	servers []daemon
}

type daemon struct {
	// starting is held throughout Settle.
	starting sync.Mutex
	log      tail

	// mutex guards the rest.
	mutex   sync.Mutex
	wanted  Condition
	process *Process
	// doomed says that process has been killed.
	doomed  bool
	version string
	// program is what the next start runs.
	program Program
	// ready says that process has said so.
	ready bool
	// crashes counts earlier processes that ended unasked, and lastCrash is the latest one's exit code.
	crashes, lastCrash int
}

// NewDaemons starts none yet.
func NewDaemons(config protocol.BootRequest, network *wiring.Network, table *Table) *Daemons {
	d := &Daemons{config: config, network: network, table: table, servers: make([]daemon, len(network.Servers()))}
	d.First = d.Program(config.Daemon)
	for i := range d.servers {
		d.servers[i].wanted, d.servers[i].program = Running, d.First
	}
	return d
}

// Want kills, freezes or thaws a daemon at once. Settle starts one.
func (d *Daemons) Want(server topo.NodeID, condition Condition) {
	s := &d.servers[server]
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.wanted = condition
	s.signal()
}

func (s *daemon) signal() {
	if s.process != nil {
		s.doomed = s.doomed || s.wanted == Killed && !s.process.Ended()
		s.process.Signal(syscall.Signal(s.wanted))
	}
}

// Settle starts a daemon that should be running and is not, and waits until it forwards.
func (d *Daemons) Settle(ctx context.Context, server topo.NodeID) error {
	s := &d.servers[server]
	s.starting.Lock()
	defer s.starting.Unlock()
	return d.settle(ctx, server)
}

// Replace stops a daemon and starts another program in its place. If the daemon has been failed, the
// program starts when it is restored.
func (d *Daemons) Replace(ctx context.Context, server topo.NodeID, program Program) error {
	s := &d.servers[server]
	s.starting.Lock()
	defer s.starting.Unlock()
	s.mutex.Lock()
	earlier, stopped := s.process, s.program
	s.program, s.version = program, ""
	s.doomed = s.doomed || earlier != nil && !earlier.Ended()
	s.mutex.Unlock()
	if earlier != nil {
		earlier.Stop(stopped.stopSignal(), stopPatience)
	}
	return d.settle(ctx, server)
}

// stopPatience is how long a daemon that is being replaced may take to end, before it is killed.
const stopPatience = 2 * time.Second

func (d *Daemons) settle(ctx context.Context, server topo.NodeID) error {
	s := &d.servers[server]
	s.mutex.Lock()
	earlier, doomed, wanted := s.process, s.doomed, s.wanted
	s.mutex.Unlock()
	if wanted != Running || earlier != nil && !doomed && !earlier.Ended() {
		return nil
	}
	if earlier != nil {
		earlier.Wait()
		s.mutex.Lock()
		s.crashes, s.lastCrash = s.crashed()
		s.process, s.doomed, s.ready = nil, false, false
		s.mutex.Unlock()
	}
	version, err := d.launch(ctx, server, earlier != nil)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.version, s.ready = version, err == nil
	if err == nil || s.doomed || s.wanted != Running { // or it was failed again while it started
		return nil
	}
	return d.blame(server, err)
}

func (d *Daemons) blame(server topo.NodeID, err error) error {
	const shown = 2000
	output := cmp.Or(strings.TrimSpace(d.servers[server].log.last(shown)), "(none)")
	return api.Failure(fmt.Errorf("the daemon of %s %w; its last output:\n%s", d.network.Nodes[server].Name, err, output))
}

func (d *Daemons) launch(ctx context.Context, server topo.NodeID, again bool) (version string, err error) {
	program := d.servers[server].next()
	if program.profiled != nil {
		return d.launchProfile(ctx, server, program)
	}
	return d.launchProgram(ctx, server, program, again)
}

func (s *daemon) next() Program {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.program
}

// adopt passes on any fault that came while the process was being started.
func (s *daemon) adopt(process *Process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.process = process
	if s.wanted != Running {
		s.signal()
	}
}

// Log returns the end of a daemon's output, over all its starts.
func (d *Daemons) Log(server topo.NodeID) string { return d.servers[server].log.last(logBytes) }

// Census counts the daemons that have not ended, and returns the versions that they gave.
func (d *Daemons) Census() (running int, version string) {
	const mostShown = 3
	var versions []string
	for i := range d.servers {
		s := &d.servers[i]
		s.mutex.Lock()
		if s.process != nil && !s.doomed && !s.process.Ended() {
			running++
		}
		if s.version != "" && len(versions) < mostShown && !slices.Contains(versions, s.version) {
			versions = append(versions, s.version)
		}
		s.mutex.Unlock()
	}
	return running, strings.Join(versions, ", ")
}
