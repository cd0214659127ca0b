// Package measure sends real packets through a fabric and watches where they go.
package measure

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/emu/internal/netspace"
	"github.com/fabriclab/fabriclab/topo"
)

// An echo ends with its number and its sender's token, where a tap finds them under any daemon's headers.
const (
	icmpHeader = 8
	echoTail   = 8
)

// echoer sends ICMP echoes from a server. One goroutine may send while another receives. Its socket stays
// out of Go's poller, which every echo and every answer would wake.
type echoer struct {
	fd     int
	token  uint32
	buffer [128]byte
}

func newEchoer(space netspace.Namespace) (*echoer, error) {
	const (
		room        = 16 << 20 // forced, since the usual limits hold only some hundreds of packets
		icmpFilter  = 1
		onlyReplies = ^(1 << ipv4.ICMPTypeEchoReply)
	)
	fd, err := space.Socket(unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_ICMP)
	if err != nil {
		return nil, fmt.Errorf("opening an ICMP socket: %w", err)
	}
	if err := errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, room),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUFFORCE, room),
		unix.SetsockoptInt(fd, unix.SOL_RAW, icmpFilter, int(onlyReplies)),
		unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_DO), // which spares each packet an ID
	); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("setting up an ICMP socket: %w", err)
	}
	return &echoer{fd: fd, token: rand.Uint32() | 1<<31}, nil
}

// close must not overlap any other call.
func (e *echoer) close() { unix.Close(e.fd) }

// send reports whether the server's stack took the echo. It does not if it has no route.
func (e *echoer) send(to topo.ServerID, number uint32) bool {
	tail := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(make([]byte, 0, echoTail), number), e.token)
	message := icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{ID: int(e.token & 0xffff), Seq: int(number & 0xffff), Data: tail}}
	packet, err := message.Marshal(nil)
	return err == nil && unix.Sendto(e.fd, packet, 0, &unix.SockaddrInet4{Addr: to.Address().As4()}) == nil
}

// receive returns the number of an echo whose answer waits, and who answered it.
func (e *echoer) receive() (number uint32, from topo.ServerID, ok bool) {
	const sourceAddress = 12
	for {
		length, err := unix.Read(e.fd, e.buffer[:])
		if err != nil {
			return 0, 0, false
		}
		message := e.buffer[4*(e.buffer[0]&0xf) : length]
		if len(message) == icmpHeader+echoTail && binary.BigEndian.Uint32(message[icmpHeader+4:]) == e.token {
			from = topo.ServerID(binary.BigEndian.Uint32(e.buffer[sourceAddress:]) - topo.FirstAddress)
			return binary.BigEndian.Uint32(message[icmpHeader:]), from, true
		}
	}
}

// awaitAnswer returns when one of the echoers may have one, or after some time.
func awaitAnswer(patience time.Duration, echoers ...*echoer) {
	sockets := make([]unix.PollFd, len(echoers))
	for i, e := range echoers {
		sockets[i] = unix.PollFd{Fd: int32(e.fd), Events: unix.POLLIN}
	}
	_, _ = unix.Ppoll(sockets, new(unix.NsecToTimespec(int64(max(0, patience)))), nil) // a signal only shortens the wait
}
