package emu

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/profile"
	"github.com/fabriclab/fabriclab/internal/protocol"
	"github.com/fabriclab/fabriclab/internal/registry"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/routing/tables"
	"github.com/fabriclab/fabriclab/topo"
)

// EnvBinaries names the directory of fabriclab and fabricd when Binaries is not given.
const EnvBinaries = "FABRICLAB_BIN"

// An Option refines Up.
type Option func(*settings)

type settings struct {
	api.Config
	binaries string
	detached bool
	progress func(Progress)
}

// Name names the fabric. Without it the name is random.
func Name(name string) Option { return func(s *settings) { s.Name = name } }

// Routing chooses the daemons' routing. The default is routing.Shortest, or routing.Acyclic on a RapidIO fabric.
func Routing(name routing.Name) Option { return func(s *settings) { s.Routing = name } }

// Rate shapes every cable in both directions.
func Rate(rate api.Rate) Option { return func(s *settings) { s.Rate = rate } }

// Daemon runs something else than the bundled fabricd in every server: a program, a profile's file, the
// shipped profile "bird", or NoDaemon. docs/daemons.md says what a daemon must do.
func Daemon(path string) Option { return func(s *settings) { s.Daemon = path } }

// Binaries names the directory that holds fabriclab and fabricd. Without it they are sought in
// EnvBinaries, beside the running program, and then on PATH.
func Binaries(dir string) Option { return func(s *settings) { s.binaries = dir } }

// Detached lets the fabric outlive the calling process.
func Detached() Option { return func(s *settings) { s.detached = true } }

// OnProgress reports each stage of the boot.
func OnProgress(report func(Progress)) Option { return func(s *settings) { s.progress = report } }

// request fills in the defaults and checks all that can be checked without the machine.
func (s *settings) request(family topo.Family) (request protocol.BootRequest, err error) {
	request.Config = s.Config
	request.Fabric = family.String()
	if request.Name == "" {
		request.Name = "fabric-" + strings.ToLower(rand.Text()[:8])
	}
	if err := registry.CheckName(request.Name); err != nil {
		return request, err
	}
	if request.Wiring, err = topo.Wire(family); err != nil {
		return request, err
	}
	if request.Routing, err = routing.Choose(s.Routing, request.Wiring); err != nil {
		return request, err
	}
	if profile.Is(s.Daemon) && request.Wiring.SwitchCentric {
		return request, profile.ErrSwitchCentric
	}
	if s.Daemon != NoDaemon && !profile.Is(s.Daemon) {
		if err := cmp.Or(routing.CheckReach(request.Wiring), tables.CheckReach(request.Routing, request.Wiring)); err != nil {
			return request, err
		}
	}
	request.Daemon, err = s.findDaemon()
	return request, err
}

func (s *settings) findDaemon() (string, error) {
	if s.Daemon == "" {
		return s.findBinary("fabricd")
	}
	return FindDaemon(s.Daemon)
}

// FindDaemon checks that the option Daemon would accept a name, and returns it in a form that holds in any directory.
func FindDaemon(name string) (string, error) {
	if name == "" || name == NoDaemon {
		return name, nil
	}
	if profile.Is(name) {
		read, err := profile.Open(name)
		if err != nil || read.Dir == "" {
			return name, err
		}
		return filepath.Abs(name)
	}
	path, err := findProgram(name)
	if err != nil {
		return "", fmt.Errorf("cannot run the daemon: %w", err)
	}
	return path, nil
}

func (s *settings) findBinary(name string) (string, error) {
	candidates := []string{name}
	if s.binaries != "" {
		candidates = []string{s.binaries + "/" + name}
	} else if self, err := os.Executable(); err == nil {
		candidates = []string{filepath.Join(filepath.Dir(self), name), name}
	}
	for _, candidate := range candidates {
		if path, err := findProgram(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot find %s: run make build, then put its bin directory on PATH or in %s", name, EnvBinaries)
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
