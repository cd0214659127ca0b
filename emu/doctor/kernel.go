package doctor

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// feature is tried for real, in order, inside a scratch namespace.
type feature struct {
	name, option string
	needed       bool
	try          func() error
}

func features(job Job) []feature {
	veth := &netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: "a", TxQLen: -1}, PeerName: "b", PeerTxQLen: -1}
	return []feature{
		{"network namespaces", "CONFIG_NET_NS", true, func() error { return unix.Unshare(unix.CLONE_NEWNET) }},
		{"veth", "CONFIG_VETH", true, func() error { return netlink.LinkAdd(veth) }},
		{"bridges", "CONFIG_BRIDGE", true, func() error {
			return netlink.LinkAdd(&netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: "c", TxQLen: -1}})
		}},
		{"eBPF filters", "CONFIG_BPF_SYSCALL, CONFIG_NET_SCH_INGRESS and CONFIG_NET_CLS_BPF", job.Daemons || job.Shaped, func() error {
			return tryFilter(veth.Index)
		}},
		{"rate shaping", "CONFIG_NET_SCH_TBF", job.Shaped, func() error {
			root := netlink.QdiscAttrs{LinkIndex: veth.Index, Parent: netlink.HANDLE_ROOT}
			return netlink.QdiscAdd(&netlink.Tbf{QdiscAttrs: root, Rate: 1 << 20, Limit: 1 << 16, Buffer: 1 << 20})
		}},
		{"delay and loss", "CONFIG_TUN", false, func() error {
			tun, err := os.Open("/dev/net/tun")
			if err != nil {
				return err
			}
			return tun.Close()
		}},
	}
}

func tryFilter(index int) error {
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Type: ebpf.SchedCLS, Instructions: asm.Instructions{asm.Mov.Imm(asm.R0, 0), asm.Return()}})
	if err != nil {
		return err
	}
	defer program.Close()
	if err := netlink.QdiscAdd(&netlink.Clsact{QdiscAttrs: netlink.QdiscAttrs{LinkIndex: index, Parent: netlink.HANDLE_CLSACT}}); err != nil {
		return err
	}
	hook := netlink.FilterAttrs{LinkIndex: index, Parent: netlink.HANDLE_MIN_INGRESS, Protocol: unix.ETH_P_ALL}
	return netlink.FilterAdd(&netlink.BpfFilter{FilterAttrs: hook, Fd: program.FD(), DirectAction: true})
}

func kernel(job Job, optionalToo bool) (findings []Finding) {
	onSpareThread(func() {
		for _, f := range features(job) {
			if !f.needed && !optionalToo {
				continue
			}
			err := f.try()
			if err != nil {
				err = fmt.Errorf("%s cannot be used (%w): the kernel needs %s, and a container needs --privileged", f.name, err, f.option)
			}
			result := finding(f.name, "yes", err)
			result.Optional = !f.needed
			if findings = append(findings, result); err != nil && f.needed {
				return // later tries build on this one, and must not run in the host's namespace
			}
		}
	})
	return findings
}

// onSpareThread runs work on a thread that ends with it, as does any namespace that it made. The main thread
// cannot end, and the caller's /proc/net shows its namespace, so it is only kept out of the way.
func onSpareThread(work func()) {
	var done sync.WaitGroup
	done.Go(func() {
		if runtime.LockOSThread(); unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		defer runtime.UnlockOSThread()
		onSpareThread(work)
	})
	done.Wait()
}
