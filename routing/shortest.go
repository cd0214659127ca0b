package routing

import (
	"slices"

	"github.com/fabriclab/fabriclab/topo"
)

// ShortestRouter finds a route of fewest hops on any fabric, by breadth-first search.
type ShortestRouter struct {
	plan   *topo.Plan
	from   topo.ServerID
	damage *Damage
	tree   []branch
	queue  []topo.ServerID
	// spent has a bit for each of a server's first eight NICs, set once all on its switch have been reached.
	spent []uint8
}

// branch says how the search reached a server. Its depth is 0 if it did not.
type branch struct {
	parent topo.ServerID
	hop    topo.Hop
	depth  uint8
}

// NewShortest returns the shortest-path router of one server.
func NewShortest(plan *topo.Plan, from topo.ServerID) *ShortestRouter {
	servers := plan.Servers()
	return &ShortestRouter{plan: plan, from: from, tree: make([]branch, servers), queue: make([]topo.ServerID, 0, servers), spent: make([]uint8, servers)}
}

// Survey searches the fabric anew. It crosses a sound switch once, so large switches cost no more than small.
func (r *ShortestRouter) Survey(damage *Damage) {
	r.damage = damage
	tree, spent := r.tree, r.spent
	clear(tree)
	clear(spent)
	queue := r.queue[:1]
	queue[0] = r.from
	for next := 0; next < len(queue) && tree[queue[next]].depth < MaxHops; next++ {
		server := queue[next]
		links, first, depth := r.plan.Links(server), r.plan.LinkIndex(server, 1), tree[server].depth+1
		for start, end := 0, 0; start < len(links); start = end {
			if end = start + 1 + int(links[start].Alike); spent[server]&(1<<links[start].NIC) != 0 {
				continue
			}
			whole := end-start > 1
			for i := start; i < end; i++ {
				switch peer := links[i].Peer; {
				case tree[peer].depth > 0 || peer == r.from:
				case damage.has(first + i):
					whole = false
				default:
					tree[peer], queue = branch{parent: server, hop: topo.Hop(i + 1), depth: depth}, append(queue, peer)
				}
			}
			for i := start; whole && i < end; i++ {
				spent[links[i].Peer] |= 1 << links[i].PeerNIC
			}
		}
	}
	r.queue = queue
}

// EachLastHop visits every server that a route leads to, the furthest first, with that route's length and its
// last hop. The rest of it is the route to the server before.
func (r *ShortestRouter) EachLastHop(visit func(to, before topo.ServerID, hop topo.Hop, length int)) {
	for _, to := range slices.Backward(r.queue[1:]) {
		visit(to, r.tree[to].parent, r.tree[to].hop, int(r.tree[to].depth))
	}
}

// Reaches reports whether any route leads to a server.
func (r *ShortestRouter) Reaches(to topo.ServerID) bool { return r.tree[to].depth > 0 }

// Route returns a shortest way to a server.
func (r *ShortestRouter) Route(to topo.ServerID) (route Route) {
	for at := r.tree[to]; at.depth > 0; at = r.tree[at.parent] {
		route[at.depth-1] = at.hop
	}
	return route
}
