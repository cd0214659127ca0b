package tables

import (
	"fmt"

	"github.com/fabriclab/fabriclab/rapidio"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// CheckReach refuses a wiring in which a route must cross more switches than a frame can: a shortest one,
// or one along the tree of dfs. So it does if the host, which is the first endpoint, would not find another.
func CheckReach(name routing.Name, wiring *topo.Topology) error {
	if !wiring.SwitchCentric || len(wiring.Switches()) <= rapidio.HostReach {
		return nil
	}
	if err := CheckSize(wiring); err != nil {
		return err
	}
	g, compute, routes := newGraph(wiring), (*graph).minHop, "its shortest routes"
	if name == routing.DFS {
		compute, routes = (*graph).depthFirst, "the routes of dfs"
	}
	if switches := len(compute(g).Load(nil).Hops); switches > rapidio.MaxSwitches {
		return fmt.Errorf("%s: %s cross up to %d switches, but a frame crosses at most %d", wiring, routes, switches, rapidio.MaxSwitches)
	}
	if switches := g.switchesToFarthest(0); switches > rapidio.HostReach {
		return fmt.Errorf("%s: an endpoint is %d switches from the host, which reaches across %d", wiring, switches, rapidio.HostReach)
	}
	return nil
}

func (g *graph) switchesToFarthest(endpoint int) (switches int) {
	if g.home[endpoint] == none {
		return 0
	}
	distance := make([]int32, g.switches)
	for _, sw := range g.spread(g.home[endpoint], distance, nil) {
		if len(g.guests[sw]) > 0 {
			switches = int(distance[sw]) + 1
		}
	}
	return switches
}
