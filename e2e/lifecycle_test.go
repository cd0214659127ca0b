package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/emutest"
)

// hostState is what a fabric must leave as it found it.
func hostState() []string {
	var state []string
	for _, device := range must(net.Interfaces()) {
		state = append(state, device.Name)
	}
	for _, file := range []string{"self/mountinfo", "net/route", "sys/net/ipv4/ip_forward", "sys/net/ipv6/conf/default/disable_ipv6", "sys/kernel/hostname", "../etc/hosts"} {
		state = append(state, string(must(os.ReadFile("/proc/"+file))))
	}
	return state
}

// marked starts the command line with a PATH that all of its fabric's processes inherit, and returns a way to list them.
func marked(args ...string) (*gexec.Session, func() []string) {
	mark := GinkgoT().TempDir()
	cmd := exec.Command(harness, args...)
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":"+mark)
	return launch(cmd), func() (found []string) {
		for _, path := range must(filepath.Glob("/proc/[0-9]*/environ")) {
			if environment, _ := os.ReadFile(path); strings.Contains(string(environment), mark) {
				found = append(found, path)
			}
		}
		return found
	}
}

func listed() []emu.Status { return answer[[]emu.Status]("ls") }

var _ = Describe("A fabric's life", func() {
	var name string
	BeforeEach(func() {
		name = freshName()
		before := hostState()
		DeferCleanup(func() { Expect(hostState()).To(Equal(before)) })
	})

	It("is booted, listed, used and removed from the command line", func() {
		up, processes := marked("up", "ebsn:n=2", "--name", name)
		Eventually(up).Should(gexec.Exit(0))
		Expect(up.Err).To(gbytes.Say("booting servers: 32 of 32"))
		Expect(processes()).To(HaveLen(33))
		Expect(listed()).To(ContainElement(And(HaveField("Name", name), HaveField("Daemons", 32), HaveField("Cables", 64))))
		Expect(answer[api.PingResult]("pingall", "--name", name)).To(And(HaveField("Pairs", 992), HaveField("Lost", 0)))
		Expect(fabriclab("logs", nearEnd, "--name", name)).To(gbytes.Say("forwards for s0-0-0 at 10.0.0.1"))
		Expect(fabriclab("up", "ebsn:n=2", "--name", name).Err).To(gbytes.Say("already running"))

		Expect(fabriclab("down", "--name", name)).To(gexec.Exit(0))
		Expect(processes()).To(BeEmpty())
		Expect(listed()).NotTo(ContainElement(HaveField("Name", name)))
	})

	It("leaves nothing when its supervisor is killed", func() {
		up, processes := marked("up", "ebsn:n=2", "--name", name)
		Eventually(up).Should(gexec.Exit(0))
		guest := launch(exec.Command(harness, "exec", "--name", name, nearEnd, "--", "sh", "-c", "echo in; sleep 600"))
		Eventually(guest).Should(gbytes.Say("in"))

		By("watching one of its namespaces through a veth that dies with it")
		observer := launch(exec.Command("unshare", "-n", "sh", "-c", "echo ready; exec sleep 600"))
		Eventually(observer).Should(gbytes.Say("ready"))
		inObserver := func(args ...string) error {
			return exec.Command("nsenter", append([]string{"-n", "-t", fmt.Sprint(observer.Command.Process.Pid), "ip", "link"}, args...)...).Run()
		}
		Expect(inObserver("add", "seen", "type", "veth", "peer", "marker", "netns", filepath.Base(filepath.Dir(processes()[10])))).To(Succeed())

		Expect(syscall.Kill(answer[emu.Status]("status", "--name", name).PID, syscall.SIGKILL)).To(Succeed())
		Eventually(processes).Should(BeEmpty())
		Eventually(guest).Should(gexec.Exit(2))
		Eventually(func() error { return inObserver("show", "seen") }).ShouldNot(Succeed())
		Expect(fabriclab("up", "ebsn:n=2", "--name", name)).To(gexec.Exit(0))
	})

	DescribeTable("is gone or removable when up is cut short at any stage", func(signal syscall.Signal) {
		for wait := 2 * time.Millisecond; wait < time.Second; wait *= 3 {
			up, processes := marked("up", "ebsn:n=3", "--name", name)
			time.Sleep(wait)
			up.Signal(signal).Wait(generous)
			Eventually(func() []string {
				if fabric, err := emu.Attach(name); err == nil {
					if status, _ := fabric.Status(GinkgoT().Context()); status.Ready {
						fabriclab("down", "--name", name) // up had finished
					}
				}
				return processes()
			}).Should(BeEmpty())
		}
		Expect(fabriclab("up", "ebsn:n=2", "--name", name)).To(gexec.Exit(0))
	}, Entry("by kill -9", syscall.SIGKILL), Entry("by Ctrl-C", syscall.SIGINT))

	It("can be listed and removed while its supervisor is frozen", func() {
		pid := answer[emu.Status]("up", "ebsn:n=2", "--name", name).PID
		Expect(syscall.Kill(pid, syscall.SIGSTOP)).To(Succeed())
		Expect(fabriclab("ls")).To(gbytes.Say(name + ".*not answering"))
		Expect(fabriclab("down", "--name", name)).To(gexec.Exit(0))
		Expect(listed()).NotTo(ContainElement(HaveField("Name", name)))
	})

	It("shows a failed daemon's last output and removes everything", func() {
		up, processes := marked("up", "ebsn:n=2", "--name", name, "--daemon", script(`echo "no licence for $(uname -n)" >&2; exit 3`))
		Eventually(up).Should(gexec.Exit(1))
		Expect(up.Err).To(gbytes.Say(`exited with 3 before it was ready; its last output:\nno licence for s\d-\d-\d`))
		Expect(processes()).To(BeEmpty())
	})

	It("keeps only the end of a daemon's flood of output", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2", emu.Daemon(script("seq 100000; echo v9 >&3; exec sleep 600")))
		Eventually(func() (map[string]string, error) { return fabric.Logs(ctx, nearEnd) }).Should(HaveKeyWithValue(nearEnd, HaveSuffix("\n100000\n")))
		Expect(len(must(fabric.Logs(ctx, nearEnd))[nearEnd])).To(BeNumerically("<=", 64<<10))
		Expect(fabric.Status(ctx)).To(HaveField("DaemonVersion", "v9"))
	})

	It("does not disturb another fabric", func(ctx SpecContext) {
		first, second := emutest.Up(GinkgoT(), "ebsn:n=2"), emutest.Up(GinkgoT(), "ebsn:n=2")
		Expect(first.Fail(ctx, emu.Servers(50))).To(Succeed())
		Expect(fabriclab("status").Err).To(gbytes.Say("several fabrics are running"))
		Expect(first.Down(ctx)).To(Succeed())
		Expect(second.PingAll(ctx, emu.PingOptions{}, nil)).To(And(HaveField("Pairs", 992), HaveField("Lost", 0)))
	})

	It("works on a hostile host, and touches nothing of it that has a name like ours", func() {
		// A namespace of our own stands for the host. Like a container, it lacks the global sysctls.
		host := launch(exec.Command("unshare", "-n", script(`set -e
			test ! -e /proc/sys/net/core/netdev_max_backlog
			echo 1 >/proc/sys/net/ipv4/conf/all/rp_filter
			nft 'add table inet docker; add chain inet docker forward { type filter hook forward priority 0; policy drop; }'
			ip link add sw0-0 type bridge; ip link add eth0 type veth peer sw0-0p0
			cp /bin/sleep "$1/fabricd"; "$1/fabricd" 60 >/dev/null 2>&1 & decoy=$!
			"$2" up ebsn:n=2 --name "$3"
			for server in s0-0-0 s1-1-1; do "$2" exec $server --name "$3" -- sh -c 'echo 1 >/proc/sys/net/ipv4/conf/all/rp_filter'; done
			"$2" pingall --name "$3"
			"$2" down --name "$3"
			ip link show sw0-0; ip link show eth0; kill $decoy`), GinkgoT().TempDir(), harness, name))
		Eventually(host).Should(gexec.Exit(0))
		Expect(host).To(gbytes.Say("992 pairs .* 0 lost"))
	})
})

var _ = Describe("A wrong call", Ordered, func() {
	var fabric *emu.Fabric
	BeforeAll(func() { fabric = emutest.Up(GinkgoT(), "ebsn:n=2") })

	expectRefusal := func(session *gexec.Session, pattern string) {
		GinkgoHelper()
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(MatchRegexp(`\Afabriclab: .*` + pattern + `.*\n\z`))
	}

	DescribeTable("gets one line that names the mistake and the choices", func(line, pattern string) {
		expectRefusal(fabriclab(append([]string{"--name", fabric.Name()}, strings.Fields(line)...)...), pattern)
	},
		Entry(nil, "boot", `unknown command "boot": choose from .*up`),
		Entry(nil, "up torus", `unknown fabric "torus": choose from bcube, .*ebsn`),
		Entry(nil, "up ebsn --speed 1", `unknown flag "--speed": choose from .*--rate`),
		Entry(nil, "up ebsn:n=2 --routing best", `unknown routing "best": choose from shortest`),
		Entry(nil, "up ebsn --rate fast", `bad rate "fast".* such as 100mbit`),
		Entry(nil, "up ebsn:n=2 --daemon /no/such", `cannot run the daemon`),
		Entry(nil, "up ebsn:n=2 --name ../x", `bad fabric name`),
		Entry(nil, "up ebsn:n=500", `ebsn:n=500 needs \d+ MiB of memory`),
		Entry(nil, "trace s0-0-0 s9-0-0", `no server "s9-0-0" in ebsn:n=2: servers run from s0-0-0 to s3-3-1`),
		Entry(nil, "exec s9-0-0 -- true", `no node "s9-0-0"`),
		Entry(nil, "fail rack 3", `unknown target "rack 3": choose from server NAME`),
		Entry(nil, "fail nic s0-0-0 eth7", `unknown NIC "eth7": choose from eth0, eth1, eth2`),
		Entry(nil, "impair s0-0-0 s1-1-1 --loss 1%", `no cable joins s0-0-0 and s1-1-1`),
		Entry(nil, "status --name nobody", `unknown fabric "nobody": choose from`),
	)

	DescribeTable("is refused before anything is built on a machine that cannot run it", func(wrapper, pattern string) {
		// Through a descriptor, since another user may not be able to reach the binary's directory.
		cmd := exec.Command("sh", "-c", wrapper+" /proc/self/fd/3 up ebsn:n=4 --daemon /bin/true")
		cmd.ExtraFiles = []*os.File{must(os.Open(harness))}
		defer cmd.ExtraFiles[0].Close()
		expectRefusal(launch(cmd), pattern)
	},
		Entry("not root", "setpriv --reuid 65534", "need root: run this with sudo"),
		Entry("an unprivileged container", "setpriv --bounding-set -sys_admin", "--privileged"),
		Entry("too few descriptors", "ulimit -n 256;", `needs \d+ descriptors and only 256 are available: raise`),
	)

	It("is not what doctor finds on this machine", func() {
		Expect(fabriclab("doctor", "ebsn:n=2")).To(And(gexec.Exit(0), gbytes.Say(`ok +eBPF filters`)))
		Expect(fabriclab("doctor", "ebsn:n=500")).To(And(gexec.Exit(2), gbytes.Say(`MISSING +memory`)))
		Expect(fabriclab("doctor", "ebsn", "--daemon", "none")).To(gbytes.Say(`needs 100 of the \d+ PIDs`))
	})

	It("is made less likely by completion", func() {
		Expect(fabriclab("completion", "bash")).To(gbytes.Say("__start_fabriclab"))
		Expect(fabriclab("__complete", "trace", "--name", fabric.Name(), "s3-3")).To(gbytes.Say("s3-3-0\ns3-3-1\n"))
	})
})
