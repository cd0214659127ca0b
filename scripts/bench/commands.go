package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/topo"
	"github.com/fabriclab/fabriclab/topo/formats"
)

func init() {
	unsized["commands"] = func(ctx context.Context) {
		mesh := must(os.CreateTemp("", "mesh-*.net"))
		defer os.Remove(mesh.Name()) //nolint:errcheck // it is only a temporary file
		check(errors.Join(formats.WriteIBSim(mesh, must(topo.Build("srio:degree=8,seed=7"))), mesh.Close()))
		for _, fabric := range []string{"ebsn:n=2", "ebsn", "bcube", mesh.Name()} {
			family, _, err := formats.Open(fabric)
			bench{ctx, must(topo.Wire(must(family, err)))}.commands()
		}
		small := bench{ctx, must(topo.Build("ebsn:n=2"))}
		cycle := timed(9, func() { check(must(emu.Boot(ctx, small.wiring)).Down(ctx)) })
		typed := timed(9, func() { command("bench", "up", small.wiring.Spec); command("bench", "down") })
		row("`up` and `down` of 32 servers", figure(typed, " ms"), "Go API "+figure(cycle, " ms"), "500 ms", typed <= 500)
	}
}

// timed returns the median, in milliseconds.
func timed(runs int, work func()) float64 {
	return medianOf(runs, func() float64 {
		began := time.Now()
		work()
		return milliseconds(time.Since(began))
	})
}

func command(fabric string, args ...string) {
	cmd := exec.Command(filepath.Join(os.Getenv(emu.EnvBinaries), "fabriclab"), append([]string{"--name", fabric}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%v: %w: %s", args, err, output))
	}
}

// commands times each of the quick commands beside its Go call.
func (b bench) commands() {
	b.with(func(f *emu.Fabric) {
		time.Sleep(2 * time.Second)
		ctx, servers := b.ctx, b.wiring.Servers()
		near, far := servers[1].Name, servers[len(servers)-2].Name
		cabled := b.wiring.Nodes[b.wiring.Peer(topo.Port{Node: 1}).Node].Name
		// Each fault is of a new server, and they are restored in the same order.
		inTurn := func() func() string {
			next := 2
			return func() string {
				next++
				return servers[next].Name
			}
		}
		victim, patient := inTurn(), inTurn()
		for _, each := range []struct {
			name, target string
			args         func() []string
			call         func()
		}{
			{"status", "50 ms", func() []string { return nil }, func() { must(f.Status(ctx)) }},
			{"exec", "50 ms", func() []string { return []string{near, "--", "true"} }, func() { must(f.Output(ctx, near, "true")) }},
			{"trace", "50 ms", func() []string { return []string{near, far} }, func() { must(f.Trace(ctx, near, far)) }},
			{"routes", "", func() []string { return []string{near} }, func() { must(f.Routes(ctx, near)) }},
			{"logs", "", func() []string { return []string{near} }, func() { must(f.Logs(ctx, near)) }},
			{"daemons", "", func() []string { return nil }, func() { must(f.Usage(ctx)) }},
			{"pingall", "", func() []string { return []string{"--sample", "1000"} }, func() { must(f.PingAll(ctx, emu.PingOptions{Sample: 1000}, nil)) }},
			{"restart", "", func() []string { return []string{near} }, func() { check(f.Restart(ctx, near)) }},
			{"impair", "", func() []string { return []string{near, cabled, "--delay", "1ms"} }, func() { check(f.Impair(ctx, near, cabled, emu.Delay(time.Millisecond))) }},
			{"fail", "50 ms", func() []string { return []string{"server", victim()} }, func() { check(f.Fail(ctx, emu.Server(victim()))) }},
			{"restore", "", func() []string { return []string{"server", patient()} }, func() { check(f.Restore(ctx, emu.Server(patient()))) }},
		} {
			typed := timed(5, func() { command(f.Name(), append([]string{each.name}, each.args()...)...) })
			row(fmt.Sprintf("`%s` on `%s`", each.name, b.wiring.Spec), figure(typed, " ms"), "Go API "+figure(timed(5, each.call), " ms"), each.target, typed <= 50)
		}
	})
}
