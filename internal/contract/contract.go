// Package contract is all that the harness and a daemon know of each other. docs/daemons.md describes it.
package contract

import "github.com/fabriclab/fabriclab/topo"

// A daemon's environment.
const (
	EnvNode    = "FABRICLAB_NODE"
	EnvServer  = "FABRICLAB_SERVER"
	EnvServers = "FABRICLAB_SERVERS"
	EnvRouting = "FABRICLAB_ROUTING"
	// A daemon has a plan in a server-centric fabric, and a Role in a RapidIO one.
	EnvPlan = "FABRICLAB_PLAN"
	EnvRole = "FABRICLAB_ROLE"
)

// CommonSuffix follows the plan's path to name an empty file that only fabricd sees, the same one in
// every server. The copies of a boot use it to load one eBPF program between them.
const CommonSuffix = ".common"

// Role is how a RapidIO endpoint is strapped.
type Role string

// The roles.
const (
	RoleHost    Role = "host"
	RoleStandby Role = "standby"
	RoleAgent   Role = "agent"
)

// RoleOf makes the first endpoint the host, and the last its standby.
func RoleOf(endpoint, endpoints int) Role {
	switch endpoint {
	case 0:
		return RoleHost
	case endpoints - 1:
		return RoleStandby
	}
	return RoleAgent
}

// ReadyFD is where a daemon writes one line, its version, once it forwards.
const ReadyFD = 3

// NICMTU is the MTU of every NIC and switch port.
const NICMTU = 9000

// PacketBytes is the largest packet that TCP builds for unshaped cables, which carry it unsegmented.
// It is the kernel's most, less room for a daemon's headers.
const PacketBytes = 511 << 10

// LoopbackIndex is the interface index of lo, which holds the server's address, in every namespace.
const LoopbackIndex = 1

// QuerySocket is an abstract Unix socket, so each server has its own. A daemon reads one Query from each
// connection and answers with a Report in JSON.
const QuerySocket = "@fabricd"

// Query says how much of a Report is wanted.
type Query byte

// The queries.
const (
	QueryStatus Query = 's'
	QueryRoutes Query = 'r'
)

// Report is a daemon's account of itself.
type Report struct {
	Version  string            `json:"version"`
	MTU      int               `json:"mtu"`
	Counters map[string]uint64 `json:"counters"`
	// Links holds the state of each link, in the plan's order.
	Links []string `json:"links"`
	// Routes holds the installed paths to each server, as hops.
	Routes [][][]topo.Hop `json:"routes,omitempty"`
	// Planner is the server whose planned routes are in force, with balanced routing.
	Planner *topo.ServerID `json:"planner,omitempty"`
}
