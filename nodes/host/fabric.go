package host

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/rapidio"
	"github.com/fabriclab/fabriclab/topo"
)

// fabric is what the host can reach. A part that fails is forgotten, and discovered anew when it returns.
type fabric struct {
	// root stands for the host's own cable. It has no owner.
	root  *port
	chips map[uint32]*chip
	// firstProbe starts the IDs that chips' blocks are taken from, and probes marks those in use.
	firstProbe rapidio.ID
	probes     []bool
}

// chip is a switch.
type chip struct {
	tag    uint32
	serial int
	ports  []*port
	// ID block+n is routed to the switch and out of its port n. With the right hop count it addresses
	// whatever is there, so any number of devices can be asked at once.
	block rapidio.ID
	// via is the port by which the tree of those routes enters the switch, depth switches from the host.
	via   *port
	depth int
	// adopted says that the switch is locked and its ports have been looked at.
	adopted bool
	pages   map[rapidio.ID]*page
	witness singleflight.Group
}

// port is open if nothing is known to answer there.
type port struct {
	owner    *chip
	number   int
	far      *port
	endpoint *endpoint
	// cabled says that the port has had carrier.
	cabled bool
	// wanted says that an open port is worth exploring.
	wanted    bool
	roundTrip atomic.Int64
}

type endpoint struct {
	tag    uint32
	serial int
	// told is the directory that the endpoint has, or nil if it does not have even its ID.
	told []byte
}

func newFabric(firstProbe rapidio.ID) fabric {
	return fabric{root: &port{cabled: true, wanted: true}, chips: map[uint32]*chip{}, firstProbe: firstProbe, probes: make([]bool, contract.MaxSwitchPorts)}
}

// atHorizon reports whether a hop count can reach no further.
func (c *chip) atHorizon() bool { return c.depth >= rapidio.HostReach }

func (p *port) open() bool { return p.far == nil && p.endpoint == nil }

// address returns the ID and hop count that reach the device at a port.
func (p *port) address() (rapidio.ID, uint8) {
	if p.owner == nil {
		return rapidio.Unassigned, 0
	}
	return p.owner.block + rapidio.ID(p.number), uint8(p.owner.depth + 1)
}

func (p *port) connect(far *port) {
	p.disconnect()
	far.disconnect()
	p.far, far.far, p.cabled, far.cabled = far, p, true, true
}

func (p *port) disconnect() {
	if p.far != nil {
		p.far.far, p.far.wanted = nil, false
	}
	p.far, p.endpoint, p.wanted = nil, nil, false
}

func (f *fabric) addChip(tag uint32, serial, ports int) (*chip, error) {
	for end, run := 1, 0; end <= len(f.probes); end++ {
		if run++; f.probes[end-1] {
			run = 0
		}
		if run == ports {
			c := &chip{tag: tag, serial: serial, block: f.firstProbe + rapidio.ID(end-ports), pages: map[rapidio.ID]*page{}}
			for number := range ports {
				f.probes[end-ports+number], c.ports = true, append(c.ports, &port{owner: c, number: number})
			}
			f.chips[tag] = c
			return c, nil
		}
	}
	return nil, errors.New("the switches have more ports than the host has IDs for")
}

func (f *fabric) forget(c *chip) {
	for _, p := range c.ports {
		p.disconnect()
	}
	clear(f.probes[c.block-f.firstProbe:][:len(c.ports)])
	delete(f.chips, c.tag)
}

// endpoints lists the ports that lead to one.
func (f *fabric) endpoints() (ports []*port) {
	for _, c := range f.chips {
		for _, p := range c.ports {
			if p.endpoint != nil {
				ports = append(ports, p)
			}
		}
	}
	return ports
}

// wiring is the fabric as package tables takes it. An endpoint that is not reached has no cable.
type wiring struct {
	*topo.Topology
	// chips is in the order of Switches.
	chips []*chip
}

// wiring orders the nodes by their serial numbers, so that the tables do not depend on the host's place.
func (h *Host) wiring() wiring {
	chips := slices.SortedFunc(maps.Values(h.chips), func(a, b *chip) int { return cmp.Compare(a.serial, b.serial) })
	endpoints, switches, node := make([]string, len(h.Directory)), make([]string, len(chips)), map[*chip]topo.NodeID{}
	for serial := range endpoints {
		endpoints[serial] = "e" + strconv.Itoa(serial)
	}
	for i, c := range chips {
		switches[i], node[c] = "sw"+strconv.Itoa(c.serial), topo.NodeID(len(endpoints)+i)
	}
	found := topo.New("the discovered fabric", endpoints, switches)
	found.SwitchCentric = true
	for _, c := range chips {
		for _, p := range c.ports {
			near := topo.Port{Node: node[c], Number: p.number}
			if p.endpoint != nil && len(found.Nodes[p.endpoint.serial].Cables) == 0 {
				found.Plug(topo.Port{Node: topo.NodeID(p.endpoint.serial)}, near)
			} else if p.far != nil && node[p.far.owner] > near.Node {
				found.Plug(near, topo.Port{Node: node[p.far.owner], Number: p.far.number})
			}
		}
	}
	return wiring{found, chips}
}
