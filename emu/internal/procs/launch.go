package procs

import (
	"bufio"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/topo"
)

const longestVersion = 200

func isFabricd(path string) bool {
	build, err := buildinfo.ReadFile(path)
	return err == nil && build.Path == "github.com/fabriclab/fabriclab/cmd/fabricd"
}

// launchProgram starts a daemon that follows the contract, and returns the version that it gives.
// An urgent one runs ahead of the other daemons until it is ready, since a bulk repair wakes them all.
func (d *Daemons) launchProgram(ctx context.Context, server topo.NodeID, program Program, urgent bool) (string, error) {
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return "", notStarted(err)
	}
	defer ready.Close()
	var process *Process
	start := func(command Command) (_ *Process, err error) {
		command.Urgent = urgent
		// It needs no mounts, which are dear: whenever the kernel removes any device, it searches every mounted sysfs.
		if program.fabricd {
			process, err = d.table.StartIn(d.network.Namespace(server), command)
		} else {
			process, err = d.table.StartAtHome(d.network, server, command)
		}
		return process, err
	}
	ended, err := d.spawn(server, start, []string{program.name}, readyEnd.Fd())
	if readyEnd.Close(); err != nil {
		return "", err
	}
	if urgent {
		defer process.Relax()
	}
	ctx, cancel := context.WithTimeout(ctx, d.patience(server))
	defer cancel()
	defer context.AfterFunc(ctx, func() { ready.Close() })()
	if line, err := bufio.NewReaderSize(ready, longestVersion).ReadSlice('\n'); err == nil {
		return strings.TrimSpace(string(line)), nil
	}
	select {
	case code := <-ended:
		return "", exitedEarly(code)
	case <-ctx.Done():
		return "", fmt.Errorf("wrote no line to descriptor %d within %s, to say that it is ready", contract.ReadyFD, d.patience(server))
	}
}

func notStarted(cause error) error { return fmt.Errorf("could not be started: %w", cause) }

func exitedEarly(code int) error { return fmt.Errorf("exited with %d before it was ready", code) }

// patience is how long a daemon may take to get ready. A RapidIO host must first program every switch.
func (d *Daemons) patience(server topo.NodeID) time.Duration {
	const usual, perEntry = 20 * time.Second, 100 * time.Microsecond
	if size := d.network.Size(); d.network.SwitchCentric && contract.RoleOf(int(server), size.Servers) == contract.RoleHost {
		return (usual + time.Duration(size.Servers*size.Switches)*perEntry).Round(time.Second)
	}
	return usual
}

// spawn starts a server's daemon, with further files after its standard streams. The channel gives its
// exit code once all its output is in the log.
func (d *Daemons) spawn(server topo.NodeID, start func(Command) (*Process, error), args []string, files ...uintptr) (<-chan int, error) {
	null, nullErr := nullDevice()
	output, outputEnd, err := os.Pipe()
	defer outputEnd.Close()
	var process *Process
	if err = errors.Join(nullErr, err); err == nil {
		process, err = start(Command{
			Path: args[0], Args: args, Env: d.environment(server), EndGroup: true,
			Files: append([]uintptr{null.Fd(), outputEnd.Fd(), outputEnd.Fd()}, files...),
		})
	}
	if err != nil {
		output.Close()
		return nil, notStarted(err)
	}
	s := &d.servers[server]
	s.adopt(process)
	ended := make(chan int, 1)
	go func() {
		defer output.Close()
		// The wrapper hides WriteTo, which would take a 32 KiB buffer for each daemon.
		_, _ = io.CopyBuffer(&s.log, struct{ io.Reader }{output}, make([]byte, 1024))
		fmt.Fprintf(&s.log, "[exited with %d]\n", process.Wait())
		ended <- process.Wait()
	}()
	return ended, nil
}

var nullDevice = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

func (d *Daemons) environment(server topo.NodeID) []string {
	servers := len(d.network.Servers())
	place := contract.EnvPlan + "=" + PlanPath
	if d.network.SwitchCentric {
		place = contract.EnvRole + "=" + string(contract.RoleOf(int(server), servers))
	}
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"GOMAXPROCS=1", // otherwise a Go daemon's memory grows with the machine's CPUs
		contract.EnvNode + "=" + d.network.Nodes[server].Name,
		contract.EnvServer + "=" + strconv.Itoa(int(server)),
		contract.EnvServers + "=" + strconv.Itoa(servers),
		place,
		contract.EnvRouting + "=" + string(d.config.Routing),
	}
}
