package cabling

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/netspace"
	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/rtnl"
)

// A diverted port's frames go to a TAP device beside it. A TAP has no offloads, so the kernel segments and
// checksums them first. One thread reads all TAPs, and later sends each frame from its port, marked.
const (
	tapIndexOffset = 1 << 24
	delayedMark    = 0x7ab2 << 16
)

// spinFor is how early the thread wakes, since a sleeping CPU is about that late.
const spinFor = 150 * time.Microsecond

// tappedLine is a line with its devices. It lasts as long as the fabric, so that lifting a delay loses no frame.
type tappedLine struct {
	line
	tap, sender int
	port        unix.SockaddrLinklayer
}

type delayLines struct {
	// mutex guards byIndex and the lines in it.
	mutex   sync.Mutex
	byIndex map[int32]*tappedLine
	epoll   int
}

func (d *delayLines) set(space netspace.Namespace, index int, impairment api.Impairment, seed uint64) (err error) {
	if d.byIndex == nil {
		if d.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
			return err
		}
		d.byIndex = map[int32]*tappedLine{}
		go d.run()
	}
	l := d.byIndex[int32(index)] // only this goroutine writes the map
	if l == nil {
		if l, err = tapPort(space, index); err != nil {
			return err
		}
		if err := unix.EpollCtl(d.epoll, unix.EPOLL_CTL_ADD, l.tap, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(index)}); err != nil {
			return err
		}
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.byIndex[int32(index)] = l
	l.impairment, l.random = impairment, rand.New(rand.NewPCG(seed, uint64(index)))
	return nil
}

func tapPort(space netspace.Namespace, index int) (l *tappedLine, err error) {
	l = &tappedLine{port: unix.SockaddrLinklayer{Ifindex: index}}
	err = space.Netlink(func(conn rtnl.Conn) error {
		if l.tap, err = unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
			return fmt.Errorf("opening /dev/net/tun: %w", err)
		}
		request, err := unix.NewIfreq("delay%d")
		if err != nil {
			return err
		}
		request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
		const backlog = 8192
		return errors.Join(
			unix.IoctlSetPointerInt(l.tap, unix.TUNSETIFINDEX, index+tapIndexOffset),
			unix.IoctlIfreq(l.tap, unix.TUNSETIFF, request),
			conn.Do(rtnl.SetUp(index+tapIndexOffset, rtnl.MTU(contract.NICMTU), rtnl.QueueLength(backlog))),
		)
	})
	if err != nil {
		return nil, err
	}
	if l.sender, err = space.Socket(unix.AF_PACKET, unix.SOCK_RAW, 0); err != nil {
		return nil, err
	}
	return l, errors.Join(
		unix.SetsockoptInt(l.sender, unix.SOL_SOCKET, unix.SO_MARK, delayedMark),
		// Frames count against this socket in every queue to come, and those should be what drops them.
		unix.SetsockoptInt(l.sender, unix.SOL_SOCKET, unix.SO_SNDBUFFORCE, mostHeldBytes),
	)
}

func (d *delayLines) run() {
	runtime.LockOSThread()
	// Without these the delay is only less exact.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, -20)

	var spare spareBuffers
	buffer, events := make([]byte, 2*contract.NICMTU), make([]unix.EpollEvent, 64)
	busy := map[*tappedLine]struct{}{}
	for wait := time.Hour; ; {
		timeout := unix.NsecToTimespec(int64(max(wait-spinFor, 0)))
		_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(d.epoll), Events: unix.POLLIN}}, &timeout, nil) // a signal only ends it early
		ready, _ := unix.EpollWait(d.epoll, events, 0)

		d.mutex.Lock()
		for _, event := range events[:max(ready, 0)] {
			if l := d.byIndex[event.Fd]; l != nil {
				l.drain(buffer, &spare)
				busy[l] = struct{}{}
			}
		}
		wait = time.Hour
		for l := range busy {
			l.release(time.Now(), &spare, l.send)
			if len(l.held) == 0 {
				delete(busy, l)
			} else {
				wait = min(wait, time.Until(l.held[0].due))
			}
		}
		d.mutex.Unlock()
	}
}

func (l *tappedLine) drain(buffer []byte, spare *spareBuffers) {
	const most = 64
	// They have all been waiting since before now.
	now := time.Now()
	for range most {
		length, err := unix.Read(l.tap, buffer)
		if err != nil {
			return
		}
		l.admit(buffer[:length], now, spare)
	}
}

// send drops what a dead cable or a full queue refuses, as they would have.
func (l *tappedLine) send(frame []byte) { _ = unix.Sendto(l.sender, frame, 0, &l.port) }
