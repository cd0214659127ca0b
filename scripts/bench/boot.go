package main

import (
	"fmt"
	"time"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/iperf"
	"github.com/fabriclab/fabriclab/topo"
)

// life is what one fabric cost.
type life struct{ up, mib, down float64 }

// live times a fabric's start and end, with work between them.
func live(up, work, down func()) (l life) {
	awaitFreed()
	before, began := usedMiB(), time.Now()
	up()
	l.up = time.Since(began).Seconds()
	time.Sleep(2 * time.Second)
	l.mib = usedMiB() - before
	work()
	began = time.Now()
	down()
	l.down = awaitFreed().Sub(began).Seconds()
	return l
}

// medianLife boots three times, and does the work in the last.
func (b bench) medianLife(work func(*emu.Fabric), options ...emu.Option) life {
	var ups, mibs, downs []float64
	for _, job := range []func(*emu.Fabric){func(*emu.Fabric) {}, func(*emu.Fabric) {}, work} {
		var fabric *emu.Fabric
		l := live(func() { fabric = must(emu.Up(b.ctx, b.wiring.Spec, options...)) }, func() { job(fabric) }, func() { check(fabric.Down(b.ctx)) })
		ups, mibs, downs = append(ups, l.up), append(mibs, l.mib), append(downs, l.down)
	}
	return life{quantile(ups, 0.5), quantile(mibs, 0.5), quantile(downs, 0.5)}
}

func (b bench) gigabits(fabric *emu.Fabric, options emu.IperfOptions) float64 {
	return must(fabric.Iperf(b.ctx, nearEnd, farEnd, options)).BitsPerSecond / 1e9
}

func (b bench) againstMininet() {
	var idle cores
	var tcp, shipped, tuned tcpGigabits
	var path []topo.NodeID
	wired := b.medianLife(func(*emu.Fabric) {}, emu.Daemon(emu.NoDaemon))
	full := b.medianLife(func(fabric *emu.Fabric) {
		idle = idleCores(16 * time.Second)
		for _, name := range must(fabric.Trace(b.ctx, nearEnd, farEnd)).Path {
			path = append(path, must(b.wiring.Find(name)))
		}
		must(fabric.Start(b.ctx, farEnd, emu.Command{Args: []string{"iperf3", "--server", "--interval", "0"}}))
		must(fabric.Output(b.ctx, nearEnd, "ping", "-c", "3", "-i", "0.2", farEnd))
		tcp = measureTCP(func(length string) string {
			return must(fabric.Output(b.ctx, nearEnd, "iperf3", "--json", "-t", "3", "-l", length, "-c", farEnd))
		})
	})
	peer := startMininet()
	theirs := live(func() { peer.up(b.wiring) }, func() {
		devices := peer.ask(mininetRequest{Do: "route", Path: path}).Devices
		shipped = measureTCP(peer.iperf)
		for _, device := range devices {
			device.tune(contract.PacketBytes)
		}
		tuned = measureTCP(peer.iperf)
	}, peer.down)

	compare("`up --daemon none`", wired.up, theirs.up, " s", theirs.up/wired.up, 15)
	compare("Its memory", wired.mib, theirs.mib, " MiB", theirs.mib/wired.mib, 2)
	compare("`up` with daemons (Mininet: wiring only)", full.up, theirs.up, " s", theirs.up/full.up, 12)
	row("Its memory", figure(full.mib, " MiB"), "", "3,072 MiB", full.mib <= 3072)
	compare("`down`, until the devices are freed", full.down, theirs.down, " s", theirs.down/full.down, 60)
	idle.idleRow()
	for i, length := range writeLengths {
		compare("TCP over seven hops, `iperf3 -l "+length+"`", tcp[i], shipped[i], " Gb/s", tcp[i]/shipped[i], 2)
		row("The same, with Mininet tuned alike", figure(tcp[i], " Gb/s"), fmt.Sprintf("Mininet %s: %.2f×", figure(tuned[i], " Gb/s"), tcp[i]/tuned[i]), "", true)
	}
}

// writeLengths are that of fabriclab iperf, and iperf3's default.
var writeLengths = [...]string{iperf.LargeWrites, "128K"}

type tcpGigabits [len(writeLengths)]float64

func measureTCP(runIperf func(length string) string) (gigabits tcpGigabits) {
	for i, length := range writeLengths {
		gigabits[i] = medianOf(5, func() float64 { return must(iperf.Parse([]byte(runIperf(length)))).BitsPerSecond / 1e9 })
	}
	return gigabits
}

func compare(measure string, ours, theirs float64, unit string, ratio, target float64) {
	row(measure, figure(ours, unit), fmt.Sprintf("Mininet %s: %s", figure(theirs, unit), figure(ratio, "×")), fmt.Sprint(target, "×"), ratio >= target)
}

func (b bench) pingAll() {
	var result api.PingResult
	b.with(func(fabric *emu.Fabric) { result = must(fabric.PingAll(b.ctx, emu.PingOptions{}, nil)) })
	ours, theirs := float64(result.Pairs)/result.Seconds, mininetPairsPerSecond()
	compare("`pingall`", ours, theirs, " pairs/s", ours/theirs, 100)
	row("Its pairs lost", fmt.Sprintf("%d of %d", result.Lost, result.Pairs), "", "none", result.Lost == 0)
}
