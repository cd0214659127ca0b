package nodes

import (
	"encoding/binary"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/ethersock"
	"github.com/fabriclab/fabriclab/internal/rtnl"
	"github.com/fabriclab/fabriclab/nodes/frame"
	"github.com/fabriclab/fabriclab/topo"
)

// wire sends the daemon's own frames, and receives those that the packet path hands it.
type wire struct {
	nics            []nic
	notices, gossip ethersock.Socket
	// buffer holds one frame at a time, coming or going.
	buffer []byte
	// refused is set when a NIC does not take a frame.
	refused bool
}

type nic struct {
	name  string
	mac   [6]byte
	index int
}

func openWire(config Config, netlink rtnl.Conn) (*wire, error) {
	w := &wire{buffer: make([]byte, frame.Payload+contract.NICMTU)}
	for _, link := range config.Plan.Links(config.Self) {
		for number := len(w.nics); number <= int(link.NIC); number++ {
			name := topo.NICName(number)
			index, err := netlink.Index(name)
			if err != nil {
				return nil, err
			}
			w.nics = append(w.nics, nic{name, config.Self.MAC(number), index})
		}
	}
	// Bound to one device, because older kernels show a frame to the unbound sockets of every namespace.
	const room = 1 << 20 // every neighbour's whole database at once
	var err error
	if w.notices, err = ethersock.Open(frame.LinkType, contract.LoopbackIndex, room); err == nil {
		w.gossip, err = ethersock.Open(frame.GossipType, contract.LoopbackIndex, room)
	}
	return w, err
}

func (w *wire) indexes() []int {
	indexes := make([]int, len(w.nics))
	for i, nic := range w.nics {
		indexes[i] = nic.index
	}
	return indexes
}

// receive hands over the frames that wait on a socket, but not so many that the daemon's other work starves.
func (w *wire) receive(socket ethersock.Socket, handle func(received []byte)) {
	const most = 256
	for range most {
		received, _, ok := socket.Receive(w.buffer)
		if !ok {
			return
		}
		handle(received)
	}
}

// send reports whether the NIC took the frame.
func (w *wire) send(nic int, whole []byte) bool {
	taken := w.notices.Send(whole, w.nics[nic].index)
	w.refused = w.refused || !taken
	return taken
}

func (w *wire) sendLink(nic int, to [6]byte, kind frame.Kind, value uint64) bool {
	header := frame.AppendControl(w.buffer[:0], to, w.nics[nic].mac, frame.LinkType, kind)
	return w.send(nic, binary.BigEndian.AppendUint64(header, value))
}

// reportRoom is where reports or prices must be written for sendGossip.
func (w *wire) reportRoom() []byte { return w.buffer[frame.FirstReport:] }

func (w *wire) sendGossip(nic int, to [6]byte, kind frame.Kind, reportBytes int) {
	header := frame.AppendControl(w.buffer[:0], to, w.nics[nic].mac, frame.GossipType, kind)
	w.send(nic, binary.BigEndian.AppendUint16(header, uint16(reportBytes))[:frame.FirstReport+reportBytes])
}
