package switchsim

import (
	"fmt"
	"os"
	"sync"

	"github.com/fabriclab/fabriclab/internal/ethersock"
	"github.com/fabriclab/fabriclab/internal/rtnl"
	"github.com/fabriclab/fabriclab/rapidio"
)

// RapidIOSwitch is a bridge that neither learns nor floods, so that its static entries are a route table.
type RapidIOSwitch struct {
	Bridge
	Serial int
	// Ports holds each port's interface index, or 0 if it has no cable.
	Ports []int
}

// Agent plays the chips of one rack's RapidIO switches, for as long as the process lives.
type Agent struct {
	socket ethersock.Socket
	ports  map[int]*port
	boards []*board
	limit  *HopLimit

	// mutex guards the chips and the rest.
	mutex   sync.Mutex
	netlink rtnl.Conn
	frame   []byte
}

type board struct {
	RapidIOSwitch
	agent *Agent
	chip  *Chip
}

type port struct {
	board   *board
	number  int
	carrier bool
}

// StartAgent makes the switches of the calling thread's namespace out of their bridges and ports.
func StartAgent(switches []RapidIOSwitch, limit *HopLimit) (a *Agent, err error) {
	a = &Agent{ports: map[int]*port{}, limit: limit}
	if a.netlink, err = rtnl.Open(); err != nil {
		return nil, err
	}
	for _, s := range switches {
		if err := a.add(s); err != nil {
			return nil, fmt.Errorf("switch %s: %w", s.Name, err)
		}
	}
	if len(a.ports) == 0 {
		return a, nil
	}
	if err := a.netlink.Do(rtnl.Ingress.Attach(limit.program)); err != nil {
		return nil, err
	}
	const queueBytes = 8 << 20 // a poll of every cable at once
	if a.socket, err = ethersock.Open(rapidio.EtherType, ethersock.AllDevices, queueBytes); err != nil {
		return nil, err
	}
	go a.socket.Serve(make([]byte, rapidio.MaxFrame+1), a.receive) //nolint:errcheck // it is never closed
	return a, rtnl.WatchCarriers(a.noteCarrier)
}

func (a *Agent) add(s RapidIOSwitch) error {
	b := &board{RapidIOSwitch: s, agent: a}
	b.chip = NewChip(b, s.Serial, len(s.Ports))
	a.boards = append(a.boards, b)
	var requests []rtnl.Request
	for number, index := range s.Ports {
		if index != 0 {
			a.ports[index] = &port{b, number, true}
			requests = append(requests, rtnl.Set(index, s.Plug()), rtnl.ForwardByTableOnly(index), rtnl.AddPortHooks(index))
		}
	}
	return a.netlink.Do(requests...)
}

func (a *Agent) receive(frame []byte, index int) {
	if p := a.ports[index]; p != nil {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		p.board.chip.Receive(p.number, frame)
	}
}

func (a *Agent) noteCarrier(index int, carrier bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if p := a.ports[index]; p != nil && p.carrier != carrier {
		p.carrier = carrier
		p.board.chip.PortChanged(p.number)
	}
}

// Port returns an entry in the table of the rack's nth switch.
func (a *Agent) Port(nth int, id rapidio.ID) uint8 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.boards[nth].chip.Port(id)
}

// Counters returns those of the rack's nth switch.
func (a *Agent) Counters(nth int) map[string]uint64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	counters := a.boards[nth].chip.Counters()
	for _, index := range a.boards[nth].Ports {
		counters["hop_limit"] += a.limit.dropped[index].Load()
	}
	return counters
}

func (b *board) index(port int) int {
	if port >= len(b.Ports) {
		return 0
	}
	return b.Ports[port]
}

func (b *board) Carrier(port int) bool {
	if b.index(port) == 0 { // asked for a device that is not there, the kernel would run modprobe twice
		return false
	}
	running, _ := b.agent.netlink.Running(b.PortName(port))
	return running
}

func (b *board) Send(port int, packet rapidio.Packet) {
	if frame, err := packet.AppendFrame(b.agent.frame[:0]); err == nil && b.index(port) != 0 {
		b.agent.frame = frame
		b.agent.socket.Send(frame, b.index(port))
	}
}

func (b *board) Route(changes []RouteChange) {
	requests := make([]rtnl.Request, 0, len(changes))
	for _, change := range changes {
		if to := b.index(int(change.To)); to != 0 {
			requests = append(requests, rtnl.SetBridgeEntry(to, change.ID.MAC()))
		} else if from := b.index(int(change.From)); from != 0 {
			requests = append(requests, rtnl.RemoveBridgeEntry(from, change.ID.MAC()))
		}
	}
	if err := b.agent.netlink.Do(requests...); err != nil {
		fmt.Fprintf(os.Stderr, "switch %s: %v\n", b.Name, err)
		b.chip.counters["entries_refused"]++
	}
}
