package topo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"
)

// Hop names one of a server's links, counting from 1. Zero ends a route.
type Hop uint8

// MaxLinks is the most links that one server can have, since a Hop is one byte.
const MaxLinks = 255

// NoSwitch marks a link that is a direct cable.
const NoSwitch = 1<<16 - 1

// Link leads from a server to a neighbour, over a direct cable or through one switch.
type Link struct {
	Peer ServerID
	// Switch indexes Topology.Switches, or is NoSwitch.
	Switch       uint16
	NIC, PeerNIC uint8
	// Back is the same link as Peer names it.
	Back Hop
	// Alike is how many of the links after this one are known to leave by the same NIC.
	Alike uint8
}

// Plan is the wiring as servers see it: who neighbours whom. It is flat, so that thousands of
// daemons can share one mapped copy without parsing it.
type Plan struct {
	Spec string
	// Server s has links[first[s]:first[s+1]].
	first []uint32
	links []Link
}

// Plan lists each server's links, by NIC and then by switch port.
func (t *Topology) Plan() (*Plan, error) {
	p := &Plan{Spec: t.Spec, first: make([]uint32, 1, t.servers+1)}
	for id, server := range t.Servers() {
		start := len(p.links)
		for nic := range server.Cables {
			p.links = t.appendLinks(p.links, Port{NodeID(id), nic})
		}
		if count := len(p.links) - start; count > MaxLinks {
			return nil, fmt.Errorf("%s has %d neighbours: the most is %d", server.Name, count, MaxLinks)
		}
		p.first = append(p.first, uint32(len(p.links)))
	}
	for id := range ServerID(t.servers) {
		links := p.Links(id)
		for i, link := range links {
			for j, back := range p.Links(link.Peer) {
				if back.Peer == id && back.NIC == link.PeerNIC && back.PeerNIC == link.NIC {
					links[i].Back = Hop(j + 1)
				}
			}
		}
	}
	return p, nil
}

func (t *Topology) appendLinks(links []Link, nic Port) []Link {
	to := func(far Port, through int) Link {
		return Link{Peer: ServerID(far.Node), Switch: uint16(through), NIC: uint8(nic.Number), PeerNIC: uint8(far.Number)}
	}
	next := t.Peer(nic)
	if t.Nodes[next.Node].Kind == Server {
		return append(links, to(next, NoSwitch))
	}
	start := len(links)
	for _, port := range t.Ports(next.Node) {
		if far := t.Peer(port); far.Node != nic.Node && t.Nodes[far.Node].Kind == Server {
			links = append(links, to(far, int(next.Node)-t.servers))
		}
	}
	for i := start; i < len(links); i++ {
		links[i].Alike = uint8(len(links) - 1 - i)
	}
	return links
}

// Servers counts the servers.
func (p *Plan) Servers() int { return len(p.first) - 1 }

// Links returns a server's links. Hop h is at index h-1.
func (p *Plan) Links(s ServerID) []Link { return p.links[p.first[s]:p.first[int(s)+1]] }

// Link returns where a hop leads from a server.
func (p *Plan) Link(s ServerID, h Hop) Link { return p.Links(s)[h-1] }

// LinkCount counts the links of all servers; each pair of neighbours has two.
func (p *Plan) LinkCount() int { return len(p.links) }

// LinkIndex numbers a link from 0 to LinkCount.
func (p *Plan) LinkIndex(s ServerID, h Hop) int { return int(p.first[s]) + int(h) - 1 }

var planMagic = [8]byte{'F', 'A', 'B', 'P', 'L', 'A', 'N', '1'}

// planHeader is followed by first, links and the spec, all in the machine's byte order.
type planHeader struct {
	Magic          [8]byte
	Servers, Links uint32
}

// Bytes returns the plan in the form that ViewPlan reads.
func (p *Plan) Bytes() []byte {
	header := []planHeader{{planMagic, uint32(p.Servers()), uint32(len(p.links))}}
	return bytes.Join([][]byte{bytesOf(header), bytesOf(p.first), bytesOf(p.links), []byte(p.Spec)}, nil)
}

func bytesOf[T planHeader | uint32 | Link](items []T) []byte {
	var item T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(item)))
}

// ViewPlan reads a plan in place. The data must be aligned to four bytes and outlive the plan.
func ViewPlan(data []byte) (*Plan, error) {
	const headerSize = int(unsafe.Sizeof(planHeader{}))
	if len(data) < headerSize || [8]byte(data) != planMagic {
		return nil, errors.New("not a wiring plan of version 1")
	}
	servers, links := int(binary.NativeEndian.Uint32(data[8:])), int(binary.NativeEndian.Uint32(data[12:]))
	linksAt := headerSize + 4*(servers+1)
	specAt := linksAt + links*int(unsafe.Sizeof(Link{}))
	if servers > MaxServers || specAt >= len(data) {
		return nil, errors.New("the wiring plan is cut short")
	}
	return &Plan{
		Spec:  string(data[specAt:]),
		first: unsafe.Slice((*uint32)(unsafe.Pointer(&data[headerSize])), servers+1),
		links: unsafe.Slice((*Link)(unsafe.Pointer(&data[linksAt])), links),
	}, nil
}
