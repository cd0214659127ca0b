package wiring

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/rtnl"
	"github.com/fabriclab/fabriclab/topo"
)

// Fittings says how servers are set up.
type Fittings struct {
	// PacketBytes is the largest packet that their TCP builds.
	PacketBytes int
	// Hooks gives each NIC its clsact qdisc before it is raised. Later that costs two RCU grace periods,
	// both under the kernel's lock for devices.
	Hooks bool
}

// Build wires the servers in order, and calls wired as each one has all of its cables.
//
// One goroutine makes the cables, since the kernel makes devices under one lock. Making a namespace
// mostly does not need that lock, so another goroutine runs ahead with those.
func (n *Network) Build(ctx context.Context, fittings Fittings, wired func(topo.NodeID) error) error {
	go n.makeNamespaces(ctx)
	for id := range topo.NodeID(len(n.Servers())) {
		if err := n.wireServer(id, fittings); err != nil {
			return fmt.Errorf("wiring %s: %w", n.Nodes[id].Name, err)
		}
		if err := wired(id); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if n.SwitchCentric {
		if err := n.buildRapidIO(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for id := range topo.NodeID(len(n.Nodes)) {
		if err := n.AwaitCarrier(ctx, n.Ports(id)...); err != nil {
			return err
		}
	}
	return nil
}

// makeNamespaces works in the order in which Build needs them. Build meets any error again.
func (n *Network) makeNamespaces(ctx context.Context) {
	for id := topo.NodeID(0); int(id) < len(n.Servers()) && ctx.Err() == nil; id++ {
		_, _ = n.space(id)
		for _, port := range n.Ports(id) {
			_, _ = n.space(n.Peer(port).Node)
		}
	}
}

// wireServer makes the cables to nodes that come later, in one batch.
func (n *Network) wireServer(id topo.NodeID, fittings Fittings) error {
	space, err := n.space(id)
	if err != nil {
		return err
	}
	requests := []rtnl.Request{
		rtnl.SetUp(contract.LoopbackIndex, rtnl.GSOSize(fittings.PacketBytes)),
		rtnl.AddAddress(contract.LoopbackIndex, topo.ServerID(id).Address()),
	}
	var lowered []topo.Port
	for _, near := range n.Ports(id) {
		far := n.Peer(near)
		if far.Node < id {
			continue
		}
		if _, err := n.space(far.Node); err != nil {
			return err
		}
		settings, farEnd := []rtnl.Setting(nil), n.vethEnd(far)
		switch {
		case n.Nodes[far.Node].Kind == topo.Server && fittings.Hooks:
			farEnd.Down, lowered = true, append(lowered, far)
		case n.Nodes[far.Node].Kind == topo.Switch && !n.SwitchCentric:
			settings = append(settings, n.bridge(far.Node).Plug())
		}
		requests = append(append(requests, rtnl.AddVeth(farEnd, n.vethEnd(near), settings...)), n.raise(near, fittings)...)
	}
	err = space.Configure(requests...)
	for _, far := range lowered {
		err = cmp.Or(err, n.Namespace(far.Node).Configure(n.raise(far, fittings)...))
	}
	return err
}

func (n *Network) raise(nic topo.Port, fittings Fittings) (requests []rtnl.Request) {
	if fittings.Hooks {
		requests = append(requests, rtnl.AddPortHooks(n.Index(nic)))
	}
	return append(requests, rtnl.SetUp(n.Index(nic)))
}

func (n *Network) vethEnd(port topo.Port) rtnl.VethEnd {
	return rtnl.VethEnd{
		Name: n.DeviceName(port), Index: n.Index(port), MTU: contract.NICMTU, MAC: port.MAC(), Namespace: int(n.Namespace(port.Node)),
	}
}
