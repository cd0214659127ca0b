package main

import (
	"context"
	"fmt"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/topo"
)

func init() { unsized["scale"] = scale }

// scale compares what a server costs at each size with its cost at 2,048.
func scale(ctx context.Context) {
	for _, series := range []struct {
		daemon, title string
		sizes         []int
	}{{"", "`up`", []int{8, 2, 4, 11}}, {emu.NoDaemon, "`up --daemon none`", []int{8, 2, 4, 11, 17}}} {
		var usual life
		var usualCPU float64
		for _, n := range series.sizes {
			wiring := must(topo.Build(fmt.Sprint("ebsn:n=", n)))
			var fabric *emu.Fabric
			var busy cores
			boot := func() { fabric = must(emu.Boot(ctx, wiring, emu.Daemon(series.daemon))) }
			l := live(func() { busy = coresDuring(boot) }, func() {}, func() { check(fabric.Down(ctx)) })
			servers := float64(len(wiring.Servers()))
			if n == series.sizes[0] {
				usual, usualCPU = life{up: l.up / servers, mib: l.mib / servers}, busy.ours*l.up/servers
			}
			slower, larger := l.up/servers/usual.up, l.mib/servers/usual.mib
			row(fmt.Sprintf("%s, %.0f servers", series.title, servers), fmt.Sprintf("%s, %s, down in %s", figure(l.up, " s"), figure(l.mib, " MiB"), figure(l.down, " s")),
				fmt.Sprintf("a server takes %.2f× the time, %.2f× the CPU and %.2f× the memory; other programs took %.2f cores",
					slower, busy.ours*l.up/servers/usualCPU, larger, busy.whole-busy.ours), "1.5×", max(slower, larger) <= 1.5)
		}
	}
}
