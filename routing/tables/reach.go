package tables

import (
	"fmt"

	"github.com/fabriclab/fabriclab/rapidio"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// CheckReach refuses a wiring in which a route must cross more switches than a frame can: a shortest one,
// or one along the tree of dfs.
func CheckReach(name routing.Name, wiring *topo.Topology) error {
	if !wiring.SwitchCentric || len(wiring.Switches()) <= rapidio.MaxSwitches {
		return nil
	}
	if err := CheckSize(wiring); err != nil {
		return err
	}
	compute, routes := (*graph).minHop, "its shortest routes"
	if name == routing.DFS {
		compute, routes = (*graph).depthFirst, "the routes of dfs"
	}
	if switches := len(compute(newGraph(wiring)).Load(nil).Hops); switches > rapidio.MaxSwitches {
		return fmt.Errorf("%s: %s cross up to %d switches, but a frame crosses at most %d", wiring, routes, switches, rapidio.MaxSwitches)
	}
	return nil
}
