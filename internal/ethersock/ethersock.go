// Package ethersock sends and receives Ethernet frames of one type.
//
// No call blocks, so each bypasses Go's scheduler. An ordinary system call wakes the runtime's monitor
// thread, which costs an idle daemon more than all its own work.
package ethersock

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/internal/bpf"
)

// AllDevices is the interface index with which a socket hears its whole namespace.
const AllDevices = 0

// Socket is a descriptor that lasts as long as the process.
type Socket int

// Open listens on one device of the calling thread's namespace, with a queue of some bytes.
func Open(etherType uint16, index, queueBytes int) (Socket, error) {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = errors.Join(
			unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, queueBytes),
			unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUFFORCE, queueBytes),
			unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: uint16(bpf.Wire16(etherType)), Ifindex: index}))
	}
	if err != nil {
		return 0, fmt.Errorf("opening a packet socket: %w", err)
	}
	return Socket(fd), nil
}

// Receive takes a frame if one waits, cut to the buffer, with the index of the device that it came in by.
func (s Socket) Receive(buffer []byte) (frame []byte, index int, ok bool) {
	for {
		var from unix.RawSockaddrLinklayer
		size := uint32(unix.SizeofSockaddrLinklayer)
		length, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)),
			0, uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&size)))
		if errno == 0 {
			return buffer[:length], int(from.Ifindex), true
		} else if errno != unix.ENETDOWN { // said once, when a device goes down
			return nil, 0, false
		}
	}
}

// Serve hands over each frame as Receive gives it, for ever.
func (s Socket) Serve(buffer []byte, handle func(frame []byte, index int)) error {
	raw, err := os.NewFile(uintptr(s), "packets").SyscallConn()
	if err != nil {
		return err
	}
	return raw.Read(func(uintptr) bool {
		for frame, index, ok := s.Receive(buffer); ok; frame, index, ok = s.Receive(buffer) {
			handle(frame, index)
		}
		return false
	})
}

// Send reports whether a device took the frame.
func (s Socket) Send(frame []byte, index int) bool {
	to := unix.RawSockaddrLinklayer{Family: unix.AF_PACKET, Ifindex: int32(index)}
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s), uintptr(unsafe.Pointer(unsafe.SliceData(frame))), uintptr(len(frame)),
		0, uintptr(unsafe.Pointer(&to)), unix.SizeofSockaddrLinklayer)
	return errno == 0
}
