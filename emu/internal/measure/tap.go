package measure

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	classic "golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/emu/internal/netspace"
	"github.com/fabriclab/fabriclab/internal/bpf"
)

// tap sees the frames that pass a filter on any device of a namespace.
type tap struct {
	file   *os.File
	raw    syscall.RawConn
	buffer []byte
}

// sighting is a frame at a tap. Its bytes last until the next one.
type sighting struct {
	bytes    []byte
	length   int
	index    int
	outgoing bool
	at       time.Time
}

// The ends of a tap's filter.
var (
	keepFrame = classic.RetConstant{Val: 1<<32 - 1}
	skipFrame = classic.RetConstant{}
)

func openTap(space netspace.Namespace, filter []classic.Instruction, frameBytes, queueBytes int) (*tap, error) {
	code, err := classic.Assemble(filter)
	if err != nil {
		return nil, err
	}
	fd, err := space.Socket(unix.AF_PACKET, unix.SOCK_RAW, 0)
	if err != nil {
		return nil, fmt.Errorf("opening a packet socket: %w", err)
	}
	t := &tap{file: os.NewFile(uintptr(fd), "tap"), buffer: make([]byte, frameBytes)}
	t.raw, err = t.file.SyscallConn()
	program := &unix.SockFprog{Len: uint16(len(code)), Filter: (*unix.SockFilter)(unsafe.Pointer(&code[0]))}
	if err := errors.Join(err,
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, program),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, queueBytes),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1),
		unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: uint16(bpf.Wire16(unix.ETH_P_ALL))}),
	); err != nil {
		t.close()
		return nil, fmt.Errorf("setting up a packet socket: %w", err)
	}
	return t, nil
}

// close does not wait for the kernel, which takes over 10 ms.
func (t *tap) close() { go t.file.Close() }

func (t *tap) waitUntil(deadline time.Time) { _ = t.file.SetReadDeadline(deadline) } // it fails only once closed

// next waits for a frame, calling idle first if it has to.
func (t *tap) next(idle func()) (s sighting, err error) {
	var control [64]byte
	var from unix.Sockaddr
	waitErr := t.raw.Read(func(fd uintptr) bool {
		if s.length, _, _, from, err = unix.Recvmsg(int(fd), t.buffer, control[:], unix.MSG_TRUNC); errors.Is(err, unix.EAGAIN) {
			idle()
			return false
		}
		return true
	})
	if waitErr != nil {
		return s, waitErr
	}
	if link, ok := from.(*unix.SockaddrLinklayer); ok && err == nil {
		s.bytes, s.index, s.outgoing = t.buffer[:min(s.length, len(t.buffer))], link.Ifindex, link.Pkttype == unix.PACKET_OUTGOING
		s.at = time.Unix((*unix.Timespec)(unsafe.Pointer(&control[unix.CmsgLen(0)])).Unix())
	}
	return s, err
}

// dropped counts the frames that found the tap's queue full.
func (t *tap) dropped() (count int) {
	_ = t.raw.Control(func(fd uintptr) { // it fails only once closed
		if stats, err := unix.GetsockoptTpacketStats(int(fd), unix.SOL_PACKET, unix.PACKET_STATISTICS); err == nil {
			count = int(stats.Drops)
		}
	})
	return count
}
