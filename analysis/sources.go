package analysis

import (
	"context"
	"runtime"
	"slices"

	"github.com/fabriclab/fabriclab/nodes/frame"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// longestWalk is the most hops that a packet can take, over its first route and all its detours.
const longestWalk = routing.MaxHops * (frame.MaxDetours + 1)

// sourceRouted is a server-centric fabric as its daemons see it once they have settled.
type sourceRouted struct {
	*fabric
	name   routing.Name
	plan   *topo.Plan
	damage *routing.Damage
	// prices is nil unless the routing is balanced.
	prices routing.Prices
	// The link that hop h takes from server s has the index first[s]+h-1. For each index, beyond holds
	// first[] of the server that it leads to.
	first, beyond []int32
}

func routeAtSources(ctx context.Context, f *fabric, name routing.Name) (*traffic, error) {
	plan, err := f.Plan()
	if err != nil {
		return nil, err
	}
	s := &sourceRouted{fabric: f, name: name, plan: plan, damage: routing.NewDamage(plan)}
	for id := range topo.ServerID(plan.Servers()) {
		s.first = append(s.first, int32(plan.LinkIndex(id, 1)))
	}
	s.eachLink(func(from topo.ServerID, hop topo.Hop, out, in link) {
		s.beyond = append(s.beyond, s.first[plan.Link(from, hop).Peer])
		if f.broken[out/2] || f.broken[in/2] {
			s.damage.Cut(from, hop)
		}
	})
	flows := &traffic{load: make([]int64, 2*len(f.Cables)), byHops: make([]int64, longestWalk+1)}
	if name == routing.Balanced {
		if flows.prices, err = s.balance(ctx); err != nil {
			return nil, err
		}
	}
	walkers, err := share(ctx, len(f.servers), s.newWalker, func(w *walker, job int) error {
		f.progress.reach(float64(job) / float64(len(f.servers)))
		return w.sendFrom(f.servers[job])
	})
	if err != nil {
		return nil, err
	}
	for _, w := range walkers {
		w.addTo(flows)
	}
	return flows, nil
}

// balance does the work of each island's planner, and returns how dear each link has become.
func (s *sourceRouted) balance(ctx context.Context) ([]float64, error) {
	s.prices = make(routing.Prices, routing.PriceCount(s.plan))
	planned := make([]bool, len(s.Nodes))
	for _, server := range s.servers {
		if island := s.island[server]; !planned[island] && s.members[island] > 1 {
			planned[island] = true
			prices, err := routing.Balance(ctx, s.damage, server, routing.Balancing{Workers: runtime.GOMAXPROCS(0), Progress: s.progress.reach})
			if err != nil {
				return nil, err
			}
			for i, price := range prices {
				s.prices[i] |= price
			}
		}
	}
	surcharges := make([]float64, 2*len(s.Cables))
	s.prices.EachSurcharge(s.plan, func(port topo.Port, in, out int) {
		surcharges[s.leaving(port)], surcharges[s.leaving(port)^1] = float64(out), float64(in)
	})
	return surcharges, nil
}

// eachLink visits the plan's links in order, with the cables' links by which each leaves one server and
// enters the next. Over a direct cable those are the same.
func (s *sourceRouted) eachLink(visit func(from topo.ServerID, hop topo.Hop, out, in link)) {
	for from := range topo.ServerID(s.plan.Servers()) {
		for i, l := range s.plan.Links(from) {
			out := s.leaving(topo.Port{Node: topo.NodeID(from), Number: int(l.NIC)})
			in := s.leaving(topo.Port{Node: topo.NodeID(l.Peer), Number: int(l.PeerNIC)}) ^ 1
			visit(from, topo.Hop(i+1), out, in)
		}
	}
}

// walker follows packets as the packet path forwards them.
type walker struct {
	*sourceRouted
	// load is indexed as the plan's links.
	load    []int64
	byHops  [longestWalk + 1]int64
	scratch routing.Scratch
	// onward counts the flows of one source that each server passes on.
	onward []uint16
}

func (s *sourceRouted) newWalker() *walker {
	return &walker{
		sourceRouted: s, load: make([]int64, s.plan.LinkCount()),
		scratch: make(routing.Scratch, routing.ScratchSize(s.plan)), onward: make([]uint16, s.plan.Servers()),
	}
}

func (w *walker) sendFrom(from topo.ServerID) error {
	router, err := routing.New(w.name, w.plan, from)
	if err != nil {
		return err
	}
	router.Survey(w.damage)
	send := func(to topo.ServerID) {
		route := router.Route(to)
		w.carry(from, &route, wholeFlow)
	}
	switch router := router.(type) {
	case *routing.ShortestRouter:
		w.carryTree(router)
		return nil
	case routing.Follower:
		clear(w.scratch)
		router.Follow(w.prices, w.scratch)
	case routing.Detourer:
		send = func(to topo.ServerID) { w.carryWithDetours(router, from, to) }
	case routing.Spreader:
		send = func(to topo.ServerID) { w.spread(router, from, to) }
	}
	for _, to := range w.servers {
		if to != from {
			send(to)
		}
	}
	return nil
}

// carryTree takes all of a source's routes at once, in time that does not grow with their length.
func (w *walker) carryTree(router *routing.ShortestRouter) {
	clear(w.onward)
	router.EachLastHop(func(to, before topo.ServerID, hop topo.Hop, length int) {
		flows := w.onward[to] + 1
		w.onward[before] += flows
		w.load[w.first[before]+int32(hop)-1] += int64(flows) * wholeFlow
		w.byHops[length] += wholeFlow
	})
}

// carry takes a route that avoids the damage.
func (w *walker) carry(from topo.ServerID, route *routing.Route, parts int64) {
	at, hops := w.first[from], 0
	for ; hops < routing.MaxHops && route[hops] != 0; hops++ {
		index := at + int32(route[hops]) - 1
		w.load[index] += parts
		at = w.beyond[index]
	}
	if hops > 0 {
		w.byHops[hops] += parts
	}
}

// spread shares a flow among the ways, as many connections between one pair would be.
func (w *walker) spread(router routing.Spreader, from, to topo.ServerID) {
	paths, ways := router.Paths(to), int64(router.Ways())
	if len(paths) == 0 {
		paths = append(paths, router.Route(to))
	}
	for way := range ways {
		w.carry(from, &paths[int(way)%len(paths)], wholeFlow*(way+1)/ways-wholeFlow*way/ways)
	}
}

// carryWithDetours lets each server that finds the next link dead re-route the packet, once. A flow that
// is stranded loads no link, since its sender would soon give up.
func (w *walker) carryWithDetours(router routing.Detourer, at, to topo.ServerID) {
	walk, detours := make([]int, 0, longestWalk), make([]topo.ServerID, 0, frame.MaxDetours)
	route := router.Route(to)
	for cursor := 0; cursor < routing.MaxHops && route[cursor] != 0; {
		if hop := route[cursor]; !w.damage.Blocked(at, hop) {
			walk = append(walk, w.plan.LinkIndex(at, hop))
			at, cursor = w.plan.Link(at, hop).Peer, cursor+1
			continue
		}
		if len(detours) == frame.MaxDetours || slices.Contains(detours, at) {
			return
		}
		detours, route, cursor = append(detours, at), router.Detour(at, to), 0
	}
	if at == to {
		for _, index := range walk {
			w.load[index] += wholeFlow
		}
		w.byHops[len(walk)] += wholeFlow
	}
}

func (w *walker) addTo(flows *traffic) {
	for hops, parts := range w.byHops {
		flows.byHops[hops] += parts
	}
	w.eachLink(func(from topo.ServerID, hop topo.Hop, out, in link) {
		parts := w.load[w.plan.LinkIndex(from, hop)]
		if flows.load[out] += parts; in != out {
			flows.load[in] += parts
		}
	})
}
