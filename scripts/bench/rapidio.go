package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/topo"
)

func init() {
	unsized["rapidio-boot"] = func(ctx context.Context) { bench{ctx, must(topo.Build("srio"))}.rapidIOBoot() }
	unsized["rapidio-outage"] = func(ctx context.Context) {
		for seed := range 2 {
			bench{ctx, must(topo.Build(fmt.Sprint("srio:switches=15,nodes=4,seed=", seed+1)))}.cableOutage(30, 50*time.Millisecond)
		}
		bench{ctx, must(topo.Build("srio"))}.cableOutage(6, 5*time.Second)
	}
}

func (b bench) rapidIOBoot() {
	var idle cores
	ours := b.medianLife(func(*emu.Fabric) { idle = idleCores(8 * time.Second) })
	peer := startMininet()
	theirs := live(func() { peer.up(b.wiring) }, func() {}, peer.abandon)
	compare("`up srio`: wired, discovered, programmed (Mininet: wiring only)", ours.up, theirs.up, " s", theirs.up/ours.up, 2)
	row("Its memory", figure(ours.mib, " MiB"), "Mininet "+figure(theirs.mib, " MiB"), "", true)
	idle.idleRow()
}

// cableOutage breaks a cable between two switches under a flow of one echo a millisecond, in turn with loss of carrier and silently.
func (b bench) cableOutage(trials int, target time.Duration) {
	b.with(func(fabric *emu.Fabric) {
		random, outages := rand.New(rand.NewPCG(1, 0)), map[bool][]float64{}
		for trial := 0; trial < trials; {
			from, to := b.randomServer(random), b.randomServer(random)
			path := must(fabric.Trace(b.ctx, from, to)).Path
			if len(path) < 4 {
				continue
			}
			at, silent := 1+random.IntN(len(path)-3), trial%2 == 1
			cable, probe := emu.Link(path[at], path[at+1]), must(fabric.Probe(b.ctx, from, to, time.Millisecond))
			time.Sleep(50*time.Millisecond + rand.N(target/5))
			must(fabric.Apply(b.ctx, api.Change{Action: api.Fail, Targets: []emu.Target{cable}, Silent: silent}))
			time.Sleep(max(300*time.Millisecond, target+time.Second/5))
			outages[silent] = append(outages[silent], milliseconds(must(probe.Stop()).LongestOutage()))
			check(fabric.Restore(b.ctx, cable))
			time.Sleep(max(200*time.Millisecond, target))
			trial++
		}
		for _, silent := range []bool{false, true} {
			longest := quantile(outages[silent], 1)
			row(fmt.Sprintf("Outage in `%s` after a cable fails (silently: %t), longest of %d", b.wiring.Spec, silent, len(outages[silent])),
				figure(longest, " ms"), "median "+figure(quantile(outages[silent], 0.5), " ms"), target.String(), longest <= milliseconds(target))
		}
	})
}
