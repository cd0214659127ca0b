// Package netspace holds network namespaces by descriptor, so that they end with the supervisor.
package netspace

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/internal/rtnl"
)

// Namespace is a descriptor that is never closed.
type Namespace netns.NsHandle

// own is the supervisor's namespace, in which every unlocked thread is.
var own = sync.OnceValues(netns.Get)

// New makes a namespace and runs prepare in it.
func New(prepare func() error) (Namespace, error) {
	var made netns.NsHandle
	err := visit(func() (err error) {
		made, err = netns.New()
		return err
	}, prepare)
	return Namespace(made), err
}

// Do runs work in the namespace. Goroutines that it starts are outside; sockets that it opens stay inside.
func (n Namespace) Do(work func() error) error { return visit(n.Enter, work) }

// Enter moves the calling thread, which must be locked, into the namespace.
func (n Namespace) Enter() error { return netns.Set(netns.NsHandle(n)) }

// Netlink runs work in the namespace with a connection to it.
func (n Namespace) Netlink(work func(rtnl.Conn) error) error {
	return n.Do(func() error {
		conn, err := rtnl.Open()
		if err != nil {
			return err
		}
		defer conn.Close()
		return work(conn)
	})
}

// Configure sends netlink requests to the namespace.
func (n Namespace) Configure(requests ...rtnl.Request) error {
	return n.Netlink(func(conn rtnl.Conn) error { return conn.Do(requests...) })
}

// Socket opens a non-blocking socket in the namespace.
func (n Namespace) Socket(domain, kind, protocol int) (fd int, err error) {
	err = n.Do(func() error {
		fd, err = unix.Socket(domain, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, protocol)
		return err
	})
	return fd, err
}

func visit(enter, work func() error) error {
	home, err := own()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	defer func() {
		// A thread that cannot come home stays locked, and ends with its goroutine.
		if netns.Set(home) == nil {
			runtime.UnlockOSThread()
		}
	}()
	if err := enter(); err != nil {
		return fmt.Errorf("entering a network namespace: %w", err)
	}
	return work()
}
