package e2e_test

import (
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/emutest"
)

func bundledDaemon() string { return filepath.Join(filepath.Dir(harness), "fabricd") }

var _ = Describe("Upgrades", func() {
	running := func(ctx SpecContext, fabric *emu.Fabric, daemon string) (servers []string) {
		for _, usage := range must(fabric.Usage(ctx)) {
			if usage.Running && usage.Daemon == daemon {
				servers = append(servers, usage.Server)
			}
		}
		return servers
	}

	It("roll fabricd forwards and back with no packet lost, around a dead switch", func(ctx SpecContext) {
		fabric, next := emutest.Up(GinkgoT(), "ebsn:n=2"), script("exec '"+bundledDaemon()+"'")
		Expect(fabric.Fail(ctx, emu.Switch("sw0-2"))).To(Succeed())
		Eventually(func() []string { return routesTo(ctx, fabric, nearEnd, "s0-1-0")[0] }).ShouldNot(ContainElement("sw0-2"))
		Eventually(lostPairs(ctx, fabric)).Should(BeZero())
		var probes []*emu.Probe
		for _, pair := range []api.Pair{{From: nearEnd, To: farEnd}, {From: nearEnd, To: "s0-1-0"}, {From: "s3-3-1", To: "s2-0-0"}} {
			probes = append(probes, must(fabric.Probe(ctx, pair.From, pair.To, 5*time.Millisecond)))
		}

		Expect(fabric.Upgrade(ctx, emu.DaemonOf(nearEnd), next)).To(Succeed())
		Expect(running(ctx, fabric, next)).To(ConsistOf(nearEnd))
		Expect(fabric.Upgrade(ctx, emu.Servers(50), next)).To(Succeed())
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
		Expect(fabric.Upgrade(ctx, emu.All(), next)).To(Succeed())
		Expect(running(ctx, fabric, next)).To(HaveLen(32))

		By("rolling back from the command line")
		Expect(answer[api.Event]("upgrade", "--name", fabric.Name(), "all").Targets).To(HaveLen(32))
		Expect(running(ctx, fabric, bundledDaemon())).To(HaveLen(32))
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
		for _, probe := range probes {
			Expect(probe.Stop()).To(And(HaveField("Sent", BeNumerically(">", 20)), HaveField("Lost", 0)))
		}
		Expect(answer[[]api.Usage]("daemons", "--name", fabric.Name())).To(HaveEach(HaveField("Crashes", 0)))
	})

	It("lose no packet in a RapidIO fabric either, its host included", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "srio:switches=4,nodes=2")
		probes := []*emu.Probe{emutest.Probe(GinkgoT(), fabric, "e0", "e7"), emutest.Probe(GinkgoT(), fabric, "e2", "e5")}
		Expect(fabric.Upgrade(ctx, emu.All(), script("exec '"+bundledDaemon()+"'"))).To(Succeed())
		Expect(fabric.Upgrade(ctx, emu.All(), "")).To(Succeed())
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
		for _, probe := range probes {
			Expect(probe.Stop()).To(And(HaveField("Sent", BeNumerically(">", 10)), HaveField("Lost", 0)))
		}
	})

	It("stay with a server through restarts and faults", func(ctx SpecContext) {
		fabric, next := emutest.Up(GinkgoT(), "ebsn:n=2"), script("echo next >&3; exec sleep 600")
		Expect(fabric.Fail(ctx, emu.Server("s0-0-1"))).To(Succeed())
		Expect(fabric.Fail(ctx, emu.DaemonOf("s0-1-0"), emu.Silently())).To(Succeed())
		upgraded := []string{nearEnd, "s0-0-1", "s0-1-0"}
		for _, server := range upgraded {
			Expect(fabric.Upgrade(ctx, emu.Server(server), next)).To(Succeed())
		}
		Expect(running(ctx, fabric, next)).To(ConsistOf(nearEnd))
		Expect(fabric.Restart(ctx, nearEnd)).To(Succeed())
		Expect(fabric.Restart(ctx, farEnd)).To(Succeed())
		Expect(fabric.Restore(ctx, emu.All())).To(Succeed())
		Expect(running(ctx, fabric, next)).To(Equal(upgraded))
		Expect(must(fabric.Usage(ctx))[:3]).To(HaveEach(And(HaveField("Version", "next"), HaveField("Crashes", 0))))
	})

	It("hurry a daemon only until it is ready", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		Expect(fabric.Upgrade(ctx, emu.DaemonOf(nearEnd), script("echo $$ >/run/pid; nice >&3; exec sleep 600"))).To(Succeed())
		Expect(must(fabric.Usage(ctx))[0].Version).To(Equal("-10"))
		Expect(fabric.Output(ctx, nearEnd, "sh", "-c", "cut -d' ' -f19 /proc/$(cat /run/pid)/stat")).To(Equal("0\n"))
	})

	It("stop at a daemon that does not start, and can be undone", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		Expect(fabric.Upgrade(ctx, emu.All(), script("echo no licence; exit 7"))).
			To(And(MatchError(emu.ErrFailed), MatchError(MatchRegexp(`exited with 7 before it was ready(?s:.*)no licence`))))
		Expect(fabric.Usage(ctx)).To(ContainElement(And(HaveField("Running", false), HaveField("ExitCode", 7))))
		Expect(fabric.Upgrade(ctx, emu.All(), "")).To(Succeed())
		Eventually(lostPairs(ctx, fabric)).Should(BeZero())

		By("refusing a program that is not there before any daemon is stopped")
		Expect(fabric.Upgrade(ctx, emu.All(), "./missing")).To(And(HaveOccurred(), Not(MatchError(emu.ErrFailed))))
		Expect(running(ctx, fabric, bundledDaemon())).To(HaveLen(32))
	})

	It("show in Usage what a daemon's processes take, and when it crashes", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		first := func() api.Usage { return must(fabric.Usage(ctx))[0] }
		greedy := script("echo greedy >&3; dd if=/dev/zero bs=32M count=1 | sleep 600")
		Expect(fabric.Upgrade(ctx, emu.DaemonOf(nearEnd), greedy)).To(Succeed())
		Eventually(first).Should(And(HaveField("Memory", BeNumerically("~", 32<<20, 4<<20)), HaveField("CPU", BeNumerically(">", time.Millisecond))))

		Expect(fabric.Upgrade(ctx, emu.DaemonOf(nearEnd), script("echo brief >&3; kill -SEGV $$"))).To(Succeed())
		Eventually(first).Should(And(HaveField("Running", false), HaveField("Crashes", 1), HaveField("ExitCode", 139)))
		Expect(fabric.Upgrade(ctx, emu.DaemonOf(nearEnd), "")).To(Succeed())
		Expect(first()).To(And(HaveField("Running", true), HaveField("Crashes", 1)))
	})
})
