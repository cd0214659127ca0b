// Package doctor says what this machine lacks to run a fabric, and how to mend it.
package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// Job is a fabric that someone wants to boot.
type Job struct {
	Family          topo.Family
	Daemons, Shaped bool
	// Routing is the default if empty.
	Routing routing.Name
}

// Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Optional marks something that a fabric boots without.
	Optional bool `json:"optional,omitempty"`
}

func finding(check, fine string, problem error) Finding {
	if problem != nil {
		return Finding{Check: check, Detail: problem.Error()}
	}
	return Finding{Check: check, OK: true, Detail: fine}
}

// Privileged fails unless the caller may make namespaces and devices.
func Privileged() error {
	if os.Geteuid() != 0 {
		return errors.New("fabrics need root: run this with sudo")
	}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return fmt.Errorf("reading capabilities: %w", err)
	}
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN | 1<<unix.CAP_NET_RAW
	if sets[0].Effective&needed != needed {
		return errors.New("fabrics need CAP_SYS_ADMIN, CAP_NET_ADMIN and CAP_NET_RAW: run the container with --privileged")
	}
	return nil
}

// Admit returns the first reason why the job cannot run here.
func Admit(job Job) error {
	if err := Privileged(); err != nil {
		return err
	}
	for _, f := range append(capacity(job), kernel(job, false)...) {
		if !f.OK {
			return errors.New(f.Detail)
		}
	}
	return nil
}

// Examine runs every check, those for optional features too.
func Examine(job Job) []Finding {
	privileged := Privileged()
	findings := append([]Finding{finding("root", "yes", privileged)}, capacity(job)...)
	if privileged == nil {
		findings = append(findings, kernel(job, true)...)
	}
	path, err := exec.LookPath("iperf3")
	if err != nil {
		err = errors.New("not on PATH, so iperf cannot run: apt-get install iperf3")
	}
	iperf := finding("iperf3", path, err)
	iperf.Optional = true
	return append(findings, iperf)
}
