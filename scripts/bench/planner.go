package main

import (
	"context"
	"fmt"
	"time"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/routing"
)

func init() { unsized["planner"] = livePlanner }

// awaitPlan returns once every live server follows routes that one of them planned.
func awaitPlan(ctx context.Context, fabric *emu.Fabric) (took string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	began, failed := time.Now(), map[string]bool{"": true}
	for _, fault := range must(fabric.Status(ctx)).Faults {
		failed[fault.Target.Node] = true
	}
	for _, server := range must(fabric.Topology(ctx)).Servers() {
		for !failed[server.Name] {
			if daemon := must(fabric.Node(ctx, server.Name)).Daemon; daemon != nil && !failed[daemon.Planner] {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return figure(time.Since(began).Seconds(), " s")
}

func daemonsMiB(ctx context.Context, fabric *emu.Fabric) (mebibytes float64) {
	for _, usage := range must(fabric.Usage(ctx)) {
		mebibytes += float64(usage.Memory) / (1 << 20)
	}
	return mebibytes
}

func settledCores() float64 {
	time.Sleep(2 * time.Second)
	return idleCores(4 * time.Second).ours
}

func livePlanner(ctx context.Context) {
	plain := must(emu.Up(ctx, "ebsn"))
	plainIdle, plainMiB := settledCores(), daemonsMiB(ctx, plain)
	check(plain.Down(ctx))
	awaitFreed()

	fabric := must(emu.Up(ctx, "ebsn", emu.Routing(routing.Balanced)))
	row("From `up ebsn --routing balanced` until all follow a plan", awaitPlan(ctx, fabric), "", "", true)
	idle := settledCores()
	row("Idle", figure(idle, " cores"), "`shortest` "+figure(plainIdle, " cores"), "", true)
	row("The daemons' memory", figure(daemonsMiB(ctx, fabric), " MiB"), "`shortest` "+figure(plainMiB, " MiB"), "", true)

	check(fabric.Fail(ctx, emu.Servers(10)))
	check(fabric.Fail(ctx, emu.Server(nearEnd)))
	row("From the failure of the planner and 10% of servers until all follow another", awaitPlan(ctx, fabric), "", "", true)
	pinged := must(fabric.PingAll(ctx, emu.PingOptions{Sample: 100_000}, nil))
	row("Connected pairs then lost", fmt.Sprintf("%d of %d", pinged.Lost-pinged.CutOff, pinged.Pairs), "", "none", pinged.Lost == pinged.CutOff)
	check(fabric.Down(ctx))
	awaitFreed()
}
