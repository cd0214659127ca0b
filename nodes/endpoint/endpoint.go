// Package endpoint is fabricd in a RapidIO fabric: an endpoint that serves registers, memory, doorbells and
// messages, carries IP, and, if it is strapped so, is the host or its standby.
package endpoint

import (
	"errors"
	"io"
	"sync"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/ethersock"
	"github.com/fabriclab/fabriclab/internal/rtnl"
	"github.com/fabriclab/fabriclab/nodes/host"
	"github.com/fabriclab/fabriclab/rapidio"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// Config is all that an endpoint is told.
type Config struct {
	Self      topo.ServerID
	Endpoints int
	Role      contract.Role
	Routing   routing.Name
	Log       io.Writer
	// Ready is called once: when an endpoint answers, or when the host has programmed the fabric.
	Ready func()
}

type daemon struct {
	Config
	socket     ethersock.Socket
	nic        int
	requester  *rapidio.Requester
	portWrites chan rapidio.PortChange
	// primaryHeard gets a token for requests from the primary host.
	primaryHeard chan struct{}
	// sending is held for a whole message, since all have the same letter.
	sending sync.Mutex

	// mutex guards the rest.
	mutex    sync.Mutex
	device   device
	counters map[string]uint64
}

// Run serves until something fails.
func Run(config Config) error {
	d := &daemon{Config: config, primaryHeard: make(chan struct{}, 1), counters: map[string]uint64{"served": 0, "bad_crc": 0, "malformed": 0}}
	d.requester, d.device.serial = rapidio.NewRequester(d.send), int(config.Self)
	netlink, err := rtnl.Open()
	if err != nil {
		return err
	}
	if d.nic, err = netlink.Index(topo.NICName(0)); err != nil {
		return err
	}
	if d.device.hardware, d.device.directory, err = attach(netlink, config.Self, config.Endpoints, d.nic); err != nil {
		return err
	}
	netlink.Close()
	const queueBytes = 8 << 20 // the answers to a poll of every cable
	if d.socket, err = ethersock.Open(rapidio.EtherType, d.nic, queueBytes); err != nil {
		return err
	}
	queries, err := contract.ListenForQueries()
	if err != nil {
		return err
	}
	failed := make(chan error)
	if config.Role != contract.RoleAgent {
		d.noteFound(topo.Size{})
		d.portWrites = make(chan rapidio.PortChange, 4096)
		go func() { failed <- d.govern() }()
	}
	go func() { failed <- d.socket.Serve(make([]byte, rapidio.MaxFrame+1), d.receive) }()
	go func() { failed <- d.answerQueries(queries) }()
	if config.Role != contract.RoleHost {
		config.Ready()
	}
	return <-failed
}

func (d *daemon) count(counter string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.counters[counter]++
}

func (d *daemon) send(packet rapidio.Packet) error {
	frame, err := packet.AppendFrame(make([]byte, 0, rapidio.MaxFrame))
	switch local := packet.Dest == d.device.id() || packet.Dest == d.hostID(); {
	case err != nil:
		return err
	case local && !packet.Kind.IsMaintenance(): // a bridge sends nothing back the way that it came
		d.receive(frame, d.nic)
	default:
		d.socket.Send(frame, d.nic)
	}
	return nil
}

func (d *daemon) receive(frame []byte, _ int) {
	packet, err := rapidio.DecodeFrame(frame)
	switch {
	case errors.Is(err, rapidio.ErrCRC):
		d.count("bad_crc")
	case err != nil:
		d.count("malformed")
	case packet.Kind.IsResponse():
		d.requester.Deliver(packet)
	case packet.Kind == rapidio.PortWrite:
		if change, ok := rapidio.ReadPortChange(packet.Data); ok {
			offer(d.portWrites, change)
		}
	default:
		if packet.Source == host.PrimaryID {
			offer(d.primaryHeard, struct{}{})
		}
		d.mutex.Lock()
		d.counters["served"]++
		response := d.device.serve(packet)
		d.mutex.Unlock()
		if packet.Kind.IsAnswered() {
			_ = d.send(response) // the response to a packet that decodes always encodes
		}
	}
}

func offer[T any](channel chan T, value T) {
	select {
	case channel <- value:
	default:
	}
}
