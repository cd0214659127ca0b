package doctor

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/internal/machine"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// What each part costs, kernel included, measured from 2,048 to 19,652 servers and rounded up.
const (
	kibPerServer, kibPerSwitch, kibPerCable = 160, 100, 130
	kibPerShapedCable                       = 100
	kibPerDaemon                            = 1050
	// A daemon of a server-centric fabric keeps a route to every server in each of its tables, and a search.
	bytesPerRoute, bytesPerSearched = routing.MaxHops, 16
	tasksPerDaemon                  = 5
	// The supervisor holds each server's namespace and each daemon's log.
	spareDescriptors, spareTasks = 300, 100
)

// resource is something that a job uses up.
type resource struct {
	check, unit, remedy string
	need, have          int64
	err                 error
}

// routeTables takes a server to have as many paths as the mean one has cables, or more.
func routeTables(name routing.Name, size topo.Size) int64 {
	switch name {
	case routing.EBRouting:
		return 2
	case routing.Multipath:
		return int64(1 + 2*size.Cables/max(size.Servers, 1))
	default:
		return 1
	}
}

func capacity(job Job) []Finding {
	size := job.Family.Size()
	servers, daemons := int64(size.Servers), int64(0)
	if job.Daemons {
		daemons = servers
	}
	kib := servers*kibPerServer + int64(size.Switches)*kibPerSwitch + int64(size.Cables)*kibPerCable + daemons*kibPerDaemon
	kib += daemons * min(servers, topo.MaxServers) * (bytesPerSearched + bytesPerRoute*routeTables(job.Routing, size)) >> 10
	if job.Shaped {
		kib += int64(size.Cables) * kibPerShapedCable
	}
	memory, memoryErr := machine.FreeMemory()
	tasks, tasksErr := machine.FreeTasks()
	var files unix.Rlimit
	filesErr := unix.Getrlimit(unix.RLIMIT_NOFILE, &files)
	namespaces := machine.Limit("/proc/sys/user/max_net_namespaces")

	var findings []Finding
	for _, r := range []resource{
		{"memory", "MiB of memory", "choose a smaller fabric", kib>>10 + 1, memory >> 20, memoryErr},
		{"descriptors", "descriptors", "raise the hard limit (ulimit -Hn)", servers + daemons + spareDescriptors, int64(files.Max), filesErr},
		{"PIDs", "PIDs", "raise kernel.pid_max or the container's PID limit", daemons*tasksPerDaemon + spareTasks, tasks, tasksErr},
		{"namespaces", "network namespaces", "raise user.max_net_namespaces", servers + int64(size.Switches), namespaces, nil},
	} {
		if r.err == nil && r.need > r.have {
			r.err = fmt.Errorf("%s needs %d %s and only %d are available: %s", job.Family, r.need, r.unit, r.have, r.remedy)
		}
		findings = append(findings, finding(r.check, fmt.Sprintf("%s needs %d of the %d %s available", job.Family, r.need, r.have, r.unit), r.err))
	}
	return findings
}
