// Package procs starts processes inside nodes and reaps them, with the orphans that come to PID 1.
package procs

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const supervisorNice = -10

// Hurry raises the supervisor above its children, if the kernel allows it, so that calls and probes do not
// queue behind thousands of daemons that a fault has woken.
func Hurry() { _ = syscall.Setpriority(syscall.PRIO_PGRP, 0, supervisorNice) }

// Table is the supervisor's children. There must be one only, and nothing else may wait for a child.
type Table struct {
	// reaping is held for writing while children are reaped, so that those who hold it for reading see
	// no process ID freed under them.
	reaping sync.RWMutex
	running sync.Map // process ID to *Process
	forkers forkers
}

// NewTable starts reaping. It must come before the network is built.
func NewTable() *Table {
	t := &Table{forkers: startForkers()}
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			t.reap()
		}
	}()
	return t
}

func (t *Table) reap() {
	t.reaping.Lock()
	defer t.reaping.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		entry, _ := t.running.LoadAndDelete(pid)
		if process, ok := entry.(*Process); ok {
			process.code = status.ExitStatus()
			if status.Signaled() {
				process.code = 128 + int(status.Signal())
			}
			if process.endGroup {
				_ = syscall.Kill(-pid, syscall.SIGKILL) // usually there is no rest
			}
			close(process.done)
		}
	}
}

// Command is what to start. Each process leads a group of its own.
type Command struct {
	Path, Dir string
	Args, Env []string
	Files     []uintptr
	// Session gives the process a session, and with it on many kernels a scheduling group, which is too dear for every daemon.
	Session bool
	// Terminal makes the first file the session's controlling terminal.
	Terminal bool
	// EndGroup kills the rest of the process's group when it ends.
	EndGroup bool
	// Urgent leaves it the supervisor's priority until Relax.
	Urgent bool
}

// Start forks from the calling thread, so the process has that thread's namespaces.
func (t *Table) Start(command Command) (*Process, error) {
	t.reaping.RLock()
	defer t.reaping.RUnlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if !command.Urgent {
		// Neither call fails where Hurry worked.
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, 0)
		defer syscall.Setpriority(syscall.PRIO_PROCESS, 0, supervisorNice) //nolint:errcheck // as above
	}
	pid, err := syscall.ForkExec(command.Path, command.Args, &syscall.ProcAttr{
		Dir: command.Dir, Env: command.Env, Files: command.Files,
		Sys: &syscall.SysProcAttr{Setsid: command.Session, Setpgid: !command.Session, Setctty: command.Terminal},
	})
	if err != nil {
		return nil, err
	}
	process := &Process{table: t, pid: pid, endGroup: command.EndGroup, done: make(chan struct{})}
	t.running.Store(pid, process)
	return process, nil
}

// Process is a child of the supervisor.
type Process struct {
	table    *Table
	pid      int
	code     int
	endGroup bool
	done     chan struct{}
}

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether Done is closed.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, as a shell would give it.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// Stop asks the process to end, kills it if it has not after some patience, and waits for it.
func (p *Process) Stop(signal syscall.Signal, patience time.Duration) {
	p.Signal(signal)
	p.Signal(syscall.SIGCONT)
	defer time.AfterFunc(patience, func() { p.Signal(syscall.SIGKILL) }).Stop()
	p.Wait()
}

// Signal signals the process's group, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) {
	p.unlessEnded(func() { _ = syscall.Kill(-p.pid, signal) }) // it fails only for a signal that does not exist
}

// Relax gives the process's group the ordinary priority.
func (p *Process) Relax() {
	p.unlessEnded(func() { _ = syscall.Setpriority(syscall.PRIO_PGRP, p.pid, 0) }) // as in Start
}

func (p *Process) unlessEnded(work func()) {
	p.table.reaping.RLock()
	defer p.table.reaping.RUnlock()
	if !p.Ended() {
		work()
	}
}
