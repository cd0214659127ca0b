package emu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/doctor"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/registry"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
	"github.com/fabriclab/fabriclab/topo/formats"
)

// Up boots the fabric that a spec or a file describes and returns once it forwards. On an error nothing
// is left. The context bounds only the boot.
func Up(ctx context.Context, fabric string, options ...Option) (*Fabric, error) {
	family, _, err := formats.Open(fabric)
	if err != nil {
		return nil, err
	}
	return Boot(ctx, family, options...)
}

// Boot is Up for a family or a *topo.Topology.
func Boot(ctx context.Context, family topo.Family, options ...Option) (*Fabric, error) {
	s := settings{binaries: os.Getenv(EnvBinaries)}
	for _, option := range options {
		option(&s)
	}
	name, _ := routing.ParseName(string(s.Routing)) // the request says what is wrong with it
	if err := doctor.Admit(doctor.Job{Family: family, Daemons: s.Daemon != NoDaemon, Shaped: s.Rate != 0, Routing: name}); err != nil {
		return nil, err
	}
	request, err := s.request(family)
	if err != nil {
		return nil, err
	}
	harness, err := s.findBinary("fabriclab")
	if err != nil {
		return nil, err
	}
	child, err := startSupervisor(harness)
	if err != nil {
		return nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	if err := child.boot(ctx, request, s); err != nil {
		return nil, child.abandon(err)
	}
	return &Fabric{name: request.Name, pid: child.process.Pid, reaped: child.reaped}, nil
}

// supervisorChild is a supervisor that this process started.
type supervisorChild struct {
	process  *os.Process
	conn     *net.UnixConn
	lifeline *os.File
	// output may be read once reaped is closed.
	output bytes.Buffer
	reaped chan struct{}
}

func startSupervisor(harness string) (*supervisorChild, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "boot")
	defer theirs.Close()
	child := &supervisorChild{reaped: make(chan struct{})}
	if child.conn, err = rpc.FileConn(os.NewFile(uintptr(pair[0]), "boot")); err != nil {
		return nil, err
	}
	held, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, child.conn.Close())
	}
	defer held.Close()
	cmd := &exec.Cmd{
		Path: harness, Args: []string{harness, protocol.SuperviseCommand}, Dir: "/",
		Stdin: held, Stderr: &child.output, ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET},
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, child.conn.Close(), lifeline.Close())
	}
	child.process, child.lifeline = cmd.Process, lifeline
	go func() {
		_ = cmd.Wait() // a supervisor usually ends by being killed
		lifeline.Close()
		close(child.reaped)
	}()
	return child, nil
}

func (c *supervisorChild) boot(ctx context.Context, request protocol.BootRequest, s settings) error {
	call, err := protocol.Boot.Start(ctx, c.conn, request)
	if err != nil {
		return err
	}
	if _, err = call.Wait(s.progress); err == nil && s.detached {
		_, err = c.lifeline.Write([]byte{0})
	}
	return err
}

// abandon removes what a failed boot built.
func (c *supervisorChild) abandon(cause error) error {
	_ = c.process.Kill() // it may have ended by itself
	<-c.reaped
	_, _ = registry.Names() // sweeps its socket
	if errors.Is(cause, rpc.ErrGone) {
		return api.Failure(errors.New(string(bytes.TrimSpace([]byte("the supervisor died during the boot\n" + c.output.String())))))
	}
	return cause
}
