package nodes

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// causes is a set of reasons to wake.
type causes uint32

const (
	noticeCame causes = 1 << iota
	queryCame
	gossipCame
	timeCame
)

// sleeper wakes one thread where a blocking system call or a Go timer would wake three, since both bring in
// the runtime's monitor. It sleeps in the runtime's poller, on an epoll set that holds its own timer.
type sleeper struct {
	set, timer, gossip int
	poller             syscall.RawConn
	heedsGossip        bool
	woken              causes
	// look is bound once, so that sleeping makes no garbage.
	look func(uintptr) bool
}

func newSleeper(notices, queries, gossip int) (*sleeper, error) {
	set, setErr := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	timer, timerErr := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC)
	err := errors.Join(setErr, timerErr, unix.SetNonblock(set, true))
	s := &sleeper{set: set, timer: timer, gossip: gossip, heedsGossip: true}
	for bit, fd := range []int{notices, queries, gossip, timer} {
		err = errors.Join(err, unix.EpollCtl(set, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: 1 << bit}))
	}
	if s.look = s.collect; err == nil {
		s.poller, err = os.NewFile(uintptr(set), "sleep").SyscallConn()
	}
	if err != nil {
		return nil, fmt.Errorf("preparing to wait: %w", err)
	}
	return s, nil
}

// until sleeps until a time of clock, or any earlier cause.
func (s *sleeper) until(due time.Duration, heedGossip bool) (causes, error) {
	if heedGossip != s.heedsGossip {
		event := unix.EpollEvent{Fd: int32(gossipCame)}
		if s.heedsGossip = heedGossip; heedGossip {
			event.Events = unix.EPOLLIN
		}
		if err := unix.EpollCtl(s.set, unix.EPOLL_CTL_MOD, s.gossip, &event); err != nil {
			return 0, err
		}
	}
	if err := unix.TimerfdSettime(s.timer, unix.TFD_TIMER_ABSTIME, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(due))}, nil); err != nil {
		return 0, err
	}
	err := s.poller.Read(s.look)
	return s.woken, err
}

func (s *sleeper) collect(uintptr) bool {
	var events [4]unix.EpollEvent
	count, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(s.set), uintptr(unsafe.Pointer(&events)), uintptr(len(events)), 0, 0, 0)
	if s.woken = 0; errno != 0 {
		return true // a signal only shortens the sleep
	}
	for _, event := range events[:count] {
		s.woken |= causes(event.Fd)
	}
	return count > 0
}

// clock reads CLOCK_MONOTONIC. unix.ClockGettime would wake the monitor.
func clock() time.Duration {
	var now unix.Timespec
	_, _, _ = unix.RawSyscall(unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&now)), 0) // it cannot fail for this clock
	return time.Duration(now.Nano())
}
