package nodes

import (
	"math/rand/v2"
	"time"

	"github.com/fabriclab/fabriclab/nodes/datapath"
	"github.com/fabriclab/fabriclab/nodes/liveness"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

const (
	// Routes are computed again once news has stopped, or has kept coming for staleFor. Every daemon does
	// it, so each round costs a full-size fabric most of a core-second.
	staleFor = 4 * time.Second
	// settleSpread keeps that round from filling the CPUs at once, and delaying a daemon that traffic needs.
	settleSpread = 500 * time.Millisecond
	// waryFor is how long routes keep clear of all that a link's fault might be, until others have reported.
	waryFor = 3 * time.Second
)

// routes computes the tables.
type routes struct {
	router routing.Router
	// damage is what router last surveyed.
	damage *routing.Damage
	// spread marks the destinations whose ways are installed, and routed those that a round has dealt with.
	spread, routed []bool
	// due is when urgent work is; settled and overdue are for news, and never if there is none.
	due, settled, overdue time.Duration
}

func newRoutes(plan *topo.Plan, router routing.Router) routes {
	return routes{
		router: router, damage: routing.NewDamage(plan), spread: make([]bool, plan.Servers()), routed: make([]bool, plan.Servers()),
		due: never, settled: never, overdue: never,
	}
}

// shape adds the tables that the router needs.
func (r *routes) shape(config datapath.Config) datapath.Config {
	if _, ok := r.router.(routing.Detourer); ok {
		config.Detour = datapath.Primary + 1
	}
	if spreader, ok := r.router.(routing.Spreader); ok {
		config.Ways = spreader.Ways()
	}
	return config
}

func (r *routes) noteNews(now, quietFor time.Duration) {
	r.settled, r.overdue = now+quietFor+rand.N(settleSpread), min(r.overdue, now+staleFor)
}

func (r *routes) next() time.Duration { return min(r.due, r.settled, r.overdue) }

// A caution is how much a route keeps clear of.
type caution int

const (
	// wary also avoids what lies behind fresh faults. One dead link often means a dead NIC or
	// server, and a detour through its other links would have to find that out again.
	wary caution = iota
	avoidSuspects
	// avoidVerdicts uses a suspect link, since suspicion is no reason to call anything unreachable.
	avoidVerdicts
)

// reroute gives each destination the most cautious route that there is.
func (d *Daemon) reroute(now time.Duration) {
	d.routes.due, d.routes.settled, d.routes.overdue = never, never, never
	d.followPrices()
	routed := d.routes.routed
	clear(routed)
	most, least := d.cautions(now)
	for level := most; level <= least; level++ {
		d.survey(level, now)
		missing := 0
		for to := range topo.ServerID(d.Plan.Servers()) {
			if routed[to] || to == d.Self {
				continue
			}
			route := d.routes.router.Route(to)
			if route[0] == 0 && level < least {
				missing++
				continue
			}
			routed[to] = true
			d.install(to, &route)
		}
		if missing == 0 {
			break
		}
	}
	// Last, so that a detour finds its route.
	for i, state := range d.watch.acted {
		d.path.Links[i].SetAvoided(state != liveness.Up)
	}
}

// cautions returns the range of cautions that differ at present.
func (d *Daemon) cautions(now time.Duration) (most, least caution) {
	most, least = avoidSuspects, avoidSuspects
	for i, state := range d.watch.acted {
		if d.freshFault(i, now) && d.path.Detour == datapath.Primary {
			most = wary
			d.routes.due = min(d.routes.due, d.watch.needed[i]+waryFor)
		}
		if state == liveness.Suspect {
			least = avoidVerdicts
		}
	}
	return most, least
}

func (d *Daemon) freshFault(i int, now time.Duration) bool {
	return d.watch.acted[i] != liveness.Up && d.inDemand(i, now)
}

func (d *Daemon) inDemand(i int, now time.Duration) bool {
	return d.watch.needed[i] != 0 && now < d.watch.needed[i]+waryFor
}

func (d *Daemon) survey(level caution, now time.Duration) {
	damage := d.routes.damage
	d.known.Survey(damage)
	for i, link := range d.links() {
		hop := topo.Hop(i + 1)
		if level <= avoidSuspects && d.watch.acted[i] == liveness.Suspect {
			damage.Cut(d.Self, hop)
		}
		if level == wary && d.freshFault(i, now) {
			damage.ShunPeer(link)
		}
	}
	d.routes.router.Survey(damage)
}

func (d *Daemon) install(to topo.ServerID, route *routing.Route) {
	d.path.SetRoute(to, datapath.Primary, route)
	if detourer, ok := d.routes.router.(routing.Detourer); ok {
		detour := detourer.Detour(d.Self, to)
		d.path.SetRoute(to, d.path.Detour, &detour)
	}
	if d.routes.spread[to] && !d.waysHold(to) {
		d.setWays(to, []routing.Route{{}}) // the next packet asks again
		d.routes.spread[to] = false
	}
}

// waysHold reports whether a destination has a full set of ways that all still work, so that its flows can stay.
func (d *Daemon) waysHold(to topo.ServerID) bool {
	first := d.path.Route(to, d.path.Way(0))
	for way := range d.path.Ways {
		if route := d.path.Route(to, d.path.Way(way)); way > 0 && route == first || !route.Avoids(d.routes.damage, d.Self) {
			return false
		}
	}
	return true
}

// spreadTo installs a destination's ways, on first use: all of them at once would cost a boot minutes.
func (d *Daemon) spreadTo(to topo.ServerID) {
	spreader, ok := d.routes.router.(routing.Spreader)
	if !ok || d.routes.spread[to] {
		return
	}
	paths := spreader.Paths(to)
	if len(paths) == 0 {
		paths = append(paths, d.path.Route(to, datapath.Primary))
	}
	d.setWays(to, paths)
	d.routes.spread[to] = true
}

func (d *Daemon) setWays(to topo.ServerID, paths []routing.Route) {
	for way := range d.path.Ways {
		d.path.SetRoute(to, d.path.Way(way), &paths[way%len(paths)])
	}
}
