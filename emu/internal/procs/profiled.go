package procs

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fabriclab/fabriclab/emu/profile"
	"github.com/fabriclab/fabriclab/topo"
)

// Program is what a server runs as its daemon: an executable that follows the contract, or a profile.
type Program struct {
	name    string
	fabricd bool
	// profiled reads a profile once, for all the servers that get it. It is nil for an executable.
	profiled func() (*profiled, error)
}

type profiled struct {
	*profile.Profile
	servers []profile.Server
}

// Program takes an absolute path or a shipped profile's name.
func (d *Daemons) Program(name string) Program {
	if !profile.Is(name) {
		return Program{name: name, fabricd: isFabricd(name)}
	}
	return Program{name: name, profiled: sync.OnceValues(func() (*profiled, error) {
		read, err := profile.Open(name)
		if err != nil {
			return nil, err
		}
		servers, err := profile.Servers(d.network.Topology, read.Dir)
		return &profiled{read, servers}, err
	})}
}

// IsFabricd reports whether the program is some build of our daemon.
func (p Program) IsFabricd() bool { return p.fabricd }

// Profile returns nil for an executable.
func (p Program) Profile() (*profile.Profile, error) {
	if p.profiled == nil {
		return nil, nil
	}
	read, err := p.profiled()
	if err != nil {
		return nil, err
	}
	return read.Profile, nil
}

func (p Program) stopSignal() syscall.Signal {
	if read, _ := p.Profile(); read != nil { // one that cannot be read has started nothing
		return read.Stop
	}
	return syscall.SIGTERM
}

// launchProfile starts a daemon that knows nothing of the harness. Its version is the first line of its readiness check.
func (d *Daemons) launchProfile(ctx context.Context, server topo.NodeID, program Program) (string, error) {
	p, err := program.profiled()
	if err != nil {
		return "", notStarted(err)
	}
	command, commandErr := p.Command.For(p.servers[server])
	check, checkErr := p.Ready.For(p.servers[server])
	if err := cmp.Or(commandErr, checkErr); err != nil {
		return "", notStarted(err)
	}
	ended, err := d.spawn(server, func(command Command) (process *Process, err error) {
		err = AtHome(d.network, server, func() (err error) {
			if err = p.prepare(server); err == nil {
				process, err = d.table.Start(command)
			}
			return err
		})
		return process, err
	}, command)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, p.ReadyWithin)
	defer cancel()
	said := "nothing"
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case code := <-ended:
			return "", exitedEarly(code)
		case <-ctx.Done():
			return "", fmt.Errorf("did not pass its readiness check within %s, which said %s", p.ReadyWithin, said)
		case <-time.After(pause):
		}
		line, passed, err := d.check(ctx, server, check)
		if err != nil {
			return "", fmt.Errorf("could not be checked: %w", err)
		}
		if passed && len(ended) == 0 {
			return line, nil
		}
		if line != "" {
			said = strconv.Quote(line)
		}
	}
}

// prepare runs in the server.
func (p *profiled) prepare(server topo.NodeID) error {
	if err := makeRouter(p.Profile, p.servers[server]); err != nil || p.Config == nil {
		return err
	}
	config, err := profile.Render(p.Config, p.servers[server])
	if err != nil {
		return err
	}
	return os.WriteFile(profile.ConfigPath, []byte(config), 0o644)
}

// check runs a command in a server and returns the first line of its output.
func (d *Daemons) check(ctx context.Context, server topo.NodeID, args []string) (line string, passed bool, err error) {
	null, _ := nullDevice() // the daemon has it already
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return "", false, err
	}
	defer output.Close()
	process, err := d.table.StartAtHome(d.network, server, Command{
		Path: args[0], Args: args, Env: d.environment(server), EndGroup: true, Files: []uintptr{null.Fd(), outputEnd.Fd(), outputEnd.Fd()},
	})
	if outputEnd.Close(); err != nil {
		return "", false, err
	}
	defer context.AfterFunc(ctx, func() {
		process.Signal(syscall.SIGKILL)
		output.Close()
	})()
	first, _ := bufio.NewReaderSize(output, longestVersion).ReadSlice('\n') // a part of a line will do
	_, _ = io.Copy(io.Discard, output)
	return strings.TrimSpace(string(first)), process.Wait() == 0, nil
}
