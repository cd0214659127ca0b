package e2e_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"github.com/onsi/gomega/types"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/emutest"
	"github.com/fabriclab/fabriclab/nodes"
	"github.com/fabriclab/fabriclab/routing"
)

// strandNoPair matches a sweep that lost only the pairs that are cut off.
func strandNoPair() types.GomegaMatcher {
	return And(HaveField("Pairs", BeNumerically(">", 0)), HaveField("Stranded", BeEmpty()))
}

var _ = Describe("Faults", func() {
	var fabric *emu.Fabric
	// path is s0-0-0, its switch, then two servers on a direct cable, another switch, and so on.
	var path []string
	BeforeEach(func(ctx SpecContext) {
		fabric = emutest.Up(GinkgoT(), "ebsn:n=3")
		path = must(pathOf(ctx, fabric)())
	})
	neighbourStates := func(ctx SpecContext, server string) func() []api.Neighbour {
		return func() []api.Neighbour { return must(fabric.Node(ctx, server)).Daemon.Neighbours }
	}

	for _, silent := range []bool{false, true} {
		DescribeTable(fmt.Sprintf("are routed around, and restored parts carry traffic again (silently: %t)", silent), func(ctx SpecContext, part func() emu.Target) {
			change := api.Change{Action: api.Fail, Targets: []emu.Target{part()}, Silent: silent}
			result := probeDuring(ctx, fabric, farEnd, time.Second, func() { must(fabric.Apply(ctx, change)) })
			if silent { // a lost carrier may be seen before the next echo
				Expect(result.Lost).To(BeNumerically(">", 0))
			}
			Expect(result.LongestOutage()).To(BeNumerically("<", 900*time.Millisecond))
			Eventually(pathOf(ctx, fabric)).ShouldNot(Equal(path))
			Expect(must(fabric.Node(ctx, path[3])).Ports).To(WithTransform(func(ports []api.PortStatus) bool {
				return ports[0].Carrier && ports[1].Carrier
			}, Equal(silent)))

			Expect(fabric.Restore(ctx, part())).To(Succeed())
			Eventually(pathOf(ctx, fabric)).Should(Equal(path))
			Eventually(lostPairs(ctx, fabric)).Should(BeZero())
		},
			Entry("a server", func() emu.Target { return emu.Server(path[3]) }),
			Entry("a switch", func() emu.Target { return emu.Switch(path[4]) }),
			Entry("a cable", func() emu.Target { return emu.Link(path[2], path[3]) }),
			Entry("a NIC", func() emu.Target { return emu.NIC(path[3], "eth0") }),
		)
	}

	It("are found on idle links too, and a server that is cut off is unreachable at once", func(ctx SpecContext) {
		Expect(fabriclab("fail", "server", farEnd, "--silent", "--name", fabric.Name())).To(gexec.Exit(0))
		Eventually(func() [][]string { return routesTo(ctx, fabric, nearEnd, farEnd) }).Should(BeEmpty())
		Expect(busyCables(ctx, fabric, 4000, func() {
			output, _ := fabric.Output(ctx, nearEnd, "ping", "-c5", "-i0.01", "-s8000", farEnd)
			Expect(output).To(ContainSubstring("Destination Host Unreachable"))
			_, err := fabric.Iperf(ctx, nearEnd, farEnd, emu.IperfOptions{})
			Expect(err).To(MatchError(ContainSubstring("No route to host")))
		})).NotTo(ContainElement(HavePrefix(nearEnd)))
		_, err := fabric.Output(ctx, farEnd, "ping", "-c1", "-W0.2", "s1-1-0")
		Expect(err).To(MatchError(emu.ErrFailed))
		Expect(fabriclab("status", "--name", fabric.Name())).To(gbytes.Say(`107 running(?s:.*)server s1-1-1 \(silently\)`))
	})

	It("overlap, and are restored one by one", func(ctx SpecContext) {
		carrier := func() bool { return must(fabric.Node(ctx, nearEnd)).Ports[0].Carrier }
		Expect(fabric.Fail(ctx, emu.Switch("sw0-0"))).To(Succeed())
		Expect(fabric.Fail(ctx, emu.Link("sw0-0", nearEnd))).To(Succeed())
		Expect(fabric.Restore(ctx, emu.Switch("sw0-0"))).To(Succeed())
		Expect(carrier()).To(BeFalse())
		Expect(fabric.Restore(ctx, emu.Link(nearEnd, "sw0-0"))).To(Succeed())
		Expect(carrier()).To(BeTrue())
	})

	It("make pingall fail when a live server is cut off", func(ctx SpecContext) {
		for _, nic := range []string{"eth0", "eth1", "eth2"} {
			Expect(fabric.Fail(ctx, emu.NIC(farEnd, nic))).To(Succeed())
		}
		Expect(fabriclab("pingall", "--name", fabric.Name())).To(And(gexec.Exit(1), gbytes.Say("of which 214 have no working path")))
	})

	It("are still known to a daemon that restarts, which loses no packet", func(ctx SpecContext) {
		Expect(fabric.Fail(ctx, emu.Server(path[3]))).To(Succeed())
		for _, pair := range [][2]string{{nearEnd, path[3]}, {farEnd, path[3]}} {
			Eventually(func() [][]string { return routesTo(ctx, fabric, pair[0], pair[1]) }).Should(BeEmpty())
		}
		Expect(probeDuring(ctx, fabric, farEnd, 100*time.Millisecond, func() {
			for _, server := range must(pathOf(ctx, fabric)()) {
				if server[1] != 'w' {
					Expect(fabric.Restart(ctx, server)).To(Succeed())
				}
			}
		})).To(HaveField("Lost", 0))
		Eventually(func() [][]string { return routesTo(ctx, fabric, nearEnd, path[3]) }).Should(BeEmpty())
		Expect(fabric.Logs(ctx, nearEnd)).To(HaveKeyWithValue(nearEnd, ContainSubstring("[exited with 137]")))
	})

	It("of daemons, killed or frozen, are routed around only after the grace period", func(ctx SpecContext) {
		Expect(probeDuring(ctx, fabric, farEnd, nodes.Grace/5, func() {
			Expect(fabric.Fail(ctx, emu.DaemonOf(path[2]))).To(Succeed())
			Expect(fabric.Fail(ctx, emu.DaemonOf(path[5]), emu.Silently())).To(Succeed())
		})).To(HaveField("Lost", 0))
		Eventually(neighbourStates(ctx, path[3])).Should(ContainElements(
			api.Neighbour{Name: path[2], NIC: "eth1", State: "down"}, api.Neighbour{Name: path[5], NIC: "eth0", State: "down"}))
		Eventually(lostPairs(ctx, fabric)).Should(BeZero())

		Expect(fabric.Restore(ctx, emu.All())).To(Succeed())
		Eventually(pathOf(ctx, fabric)).Should(Equal(path))
	})
})

var _ = Describe("Bulk faults", func() {
	sweep := func(ctx SpecContext, fabric *emu.Fabric) func() (api.PingResult, error) {
		return func() (api.PingResult, error) { return fabric.PingAll(ctx, emu.PingOptions{}, nil) }
	}

	DescribeTable("strand no pair that is still connected", func(ctx SpecContext, targets ...emu.Target) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=3")
		must(fabric.Apply(ctx, api.Change{Action: api.Fail, Targets: targets, Seed: 7}))
		Eventually(sweep(ctx, fabric)).Should(strandNoPair())
		Expect(fabric.Restore(ctx, emu.All())).To(Succeed())
		Eventually(sweep(ctx, fabric)).Should(And(HaveField("Pairs", 108*107), HaveField("Lost", 0)))
	},
		Entry("20% of the switches", emu.Switches(20)),
		Entry("10% of each", emu.Servers(10), emu.Switches(10)),
	)

	It("do strand pairs under the paper's rule, although its detours save many", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=3", emu.Routing(routing.EBRouting))
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
		Expect(fabric.Fail(ctx, emu.Servers(10), emu.Seed(7))).To(Succeed())
		// A routing test checks the share at full size.
		Eventually(func() (float64, error) {
			result, err := sweep(ctx, fabric)()
			return float64(result.Lost-result.CutOff) / float64(result.Pairs), err
		}).Should(And(BeNumerically(">", 0.15), BeNumerically("<", 0.35)))
		Expect(counted(ctx, fabric, "detoured")).To(BeNumerically(">", 1000))
	})
})
