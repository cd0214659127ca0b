package main

import (
	"fmt"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fabriclab/fabriclab/internal/machine"
)

// cores is the mean load of the whole machine, and the part of it that is the fabrics' and the kernel's.
// A program that watches /proc gets busier with every process of a fabric.
type cores struct{ whole, ours float64 }

func coresDuring(work func()) cores {
	strangers := otherPrograms()
	spent := make([]float64, len(strangers))
	for i, process := range strangers {
		spent[i] = cpuSeconds(process)
	}
	before, began := machine.CPUTime(), time.Now()
	work()
	whole, seconds := machine.CPUTime().BusyCoresSince(before), time.Since(began).Seconds()
	ours := whole
	for i, process := range strangers {
		ours -= max(0, cpuSeconds(process)-spent[i]) / seconds
	}
	return cores{whole, ours}
}

// otherPrograms leaves out the kernel's threads, this process, and fabrics, which have PID namespaces of their own.
func otherPrograms() (others []procfs.Proc) {
	const kernelThread = 0x0020_0000
	home := must(os.Readlink("/proc/self/ns/pid"))
	for _, process := range must(procfs.AllProcs()) {
		stat, _ := process.Stat() // one that has ended adds nothing
		namespace, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", process.PID))
		if stat.Flags&kernelThread == 0 && process.PID != os.Getpid() && (namespace == home || err != nil) {
			others = append(others, process)
		}
	}
	return others
}

func cpuSeconds(process procfs.Proc) float64 {
	stat, _ := process.Stat() // zero once it has ended
	return stat.CPUTime()
}

func idleCores(length time.Duration) cores { return coresDuring(func() { time.Sleep(length) }) }

func (c cores) idleRow() {
	row("Idle, kernel included", figure(c.ours, " cores"), "with other programs "+figure(c.whole, ""), "0.25", c.ours <= 0.25)
}
