// Package protocol lists the calls that a supervisor answers.
package protocol

import (
	"net/netip"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/rpc"
	"github.com/fabriclab/fabriclab/topo"
)

// SuperviseCommand is the hidden fabriclab command that becomes a supervisor. It answers Boot on
// BootFD. Its standard input is a lifeline: if that ends before a byte has come, the fabric ends too.
const (
	SuperviseCommand = "supervise"
	BootFD           = 3
)

// The calls. Exec takes three files, the command's streams; Capture takes the file to write.
// Exec, Probe and Capture report progress once, when under way; any signal ends the last two.
const (
	Boot    rpc.Method[BootRequest, rpc.None]           = "boot"
	Status  rpc.Method[rpc.None, api.Status]            = "status"
	Wiring  rpc.Method[rpc.None, *topo.Topology]        = "wiring"
	Node    rpc.Method[string, api.NodeStatus]          = "node"
	Routes  rpc.Method[string, []api.Route]             = "routes"
	Logs    rpc.Method[[]string, map[string]string]     = "logs"
	Exec    rpc.Method[ExecRequest, int]                = "exec"
	PingAll rpc.Method[api.PingOptions, api.PingResult] = "pingall"
	Trace   rpc.Method[api.Pair, api.Trace]             = "trace"
	Probe   rpc.Method[ProbeRequest, api.ProbeResult]   = "probe"
	Capture rpc.Method[string, CaptureResult]           = "capture"
	Apply   rpc.Method[api.Change, api.Event]           = "apply"
	History rpc.Method[rpc.None, []api.Event]           = "history"
	Usage   rpc.Method[rpc.None, []api.Usage]           = "usage"
	Load    rpc.Method[rpc.None, api.Load]              = "load"

	// Enter takes a Unix socket and sends a server's network namespace down it. It returns the address of the request's Host.
	Enter rpc.Method[EnterRequest, netip.Addr] = "enter"
	// Outlive reports progress once and never returns, so its caller learns when the fabric goes.
	Outlive rpc.Method[rpc.None, rpc.None] = "outlive"
)

// BootRequest is a complete configuration, its daemon's path absolute.
type BootRequest struct {
	api.Config
	Wiring *topo.Topology
}

// ExecRequest is a command to run in a node. Its strings travel as bytes, since they need not be UTF-8.
type ExecRequest struct {
	Node      string
	Args, Env [][]byte
	Path, Dir []byte
	// Terminal makes standard input the command's controlling terminal.
	Terminal bool
}

// EnterRequest names the server to enter, and optionally another to look up.
type EnterRequest struct{ Server, Host string }

// ProbeRequest starts a stream of echoes.
type ProbeRequest struct {
	api.Pair
	Interval time.Duration
}

// CaptureResult counts the frames written, and those that came too fast to keep.
type CaptureResult struct{ Frames, Dropped int }
