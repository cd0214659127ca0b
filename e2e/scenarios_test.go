package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	"github.com/fabriclab/fabriclab/scenarios"
	"github.com/fabriclab/fabriclab/scenarios/record"
)

func scenarioHitsAFlow(r *record.Record, event record.Event) bool {
	return slices.ContainsFunc(r.Flows, func(flow record.Flow) bool {
		return slices.ContainsFunc(event.Targets, func(part api.Target) bool {
			return slices.Contains(flow.Path, part.Node) && (part.Other == "" || slices.Contains(flow.Path, part.Other))
		})
	})
}

var _ = Describe("Scenarios", func() {
	const brief = `
version: 1
fabric: ebsn:n=2
seed: 3
duration: 1s
traffic:
  - {name: ring, kind: probe, pattern: permutation, servers: 4, interval: 10ms}
  - {name: tool, kind: command, from: s0-0-0, to: s3-3-1, command: [ping, -c, 1, "{to}"]}
events:
  - {at: 500ms, fail: switches 10%}
expect:
  - {max_loss: 90%, traffic: ring}
  - {exit_code: 0, traffic: tool}
`
	BeforeEach(func() { GinkgoT().Chdir(GinkgoT().TempDir()) })

	start := func(args ...string) *gexec.Session { return launch(exec.Command(harness, args...)) }
	write := func(name, text string) {
		GinkgoHelper()
		Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}

	// The runs spend their time asleep, so they all go at once.
	It("passes each built-in, and fails it once it is altered", func() {
		alterations := map[string]struct{ old, altered, failure string }{
			"server-crash":     {"fail: server, under: probe", "fail: servers 100%", "outage"},
			"switch-loss":      {"fail: switch, under: probe", "fail: switches 100%", "outage"},
			"silent-cable":     {"fail: link, under: probe", "fail: switches 100%", "outage"},
			"flapping":         {"flap: link, under: probe", "flap: switches 100%", "loss"},
			"rolling-failures": {"duration:", "routing: ebrouting\nduration:", "connected pairs"},
			"partition":        {"restore: all", "restore: link s0-3-1 s3-3-0", "hops"},
			"incast":           {"rate: 100mbit", "rate: 30mbit", "throughput"},
			"malformed-frames": {"expect:", "events: [{at: 1s, fail: switches 100%}]\nexpect:", "loss"},
			"host-loss":        {"fail: server e0", "fail: [server e0, server e15]", "outage"},
		}
		Expect(alterations).To(HaveLen(len(scenarios.Builtins())))
		sound, broken := map[string]*gexec.Session{}, map[string]*gexec.Session{}
		for _, name := range scenarios.Builtins() {
			a := alterations[name]
			write(name+".yaml", strings.Replace(must(scenarios.Load(name)).Source, a.old, a.altered, 1))
			sound[name], broken[name] = start("run", name, "--out", "sound/"+name), start("run", name+".yaml", "--out", "broken/"+name, "--json")
			// One pair of boots at a time, lest they starve the fabrics that already run.
			for _, dir := range []string{"sound/", "broken/"} {
				Eventually(func() (*record.Record, error) { return record.Open(dir + name) }).
					Should(Or(HaveField("Started", Not(BeZero())), HaveField("State", record.Aborted)), dir+name)
			}
		}
		for name, a := range alterations {
			By(name)
			Expect(sound[name].Wait(generous)).To(gexec.Exit(0), "%s", sound[name].Out.Contents())
			Expect(broken[name].Wait(generous)).To(gexec.Exit(1), "%s", broken[name].Out.Contents())
			Expect(broken[name].Out).To(gbytes.Say(`^{\s*"passed": false`))
			Expect(must(record.Open("broken/" + name)).Verdicts).To(ContainElement(
				And(HaveField("Expectation", ContainSubstring(a.failure)), HaveField("Outcome", record.Failed))))

			r := must(record.Open("sound/" + name))
			Expect(r.Events).To(HaveLen(len(r.Scenario.Events)))
			if len(r.Events) > 0 {
				Expect(r.Events).To(ContainElement(Satisfy(func(e record.Event) bool { return scenarioHitsAFlow(r, e) })))
			}
		}
	})

	It("runs on a wiring file beside the scenario, upgrades under traffic, and replays without the file", func() {
		Expect(os.Mkdir("lab", 0o700)).To(Succeed())
		write("lab/ring.dot", "graph { a -- b -- c -- d -- a }")
		Expect(os.Symlink(filepath.Join(filepath.Dir(harness), "fabricd"), "lab/next")).To(Succeed())
		write("lab/ring.yaml", `
version: 1
fabric: ring.dot
duration: 600ms
traffic: [{name: across, kind: probe, pattern: far}]
events:
  - {at: 0s, upgrade: daemon, under: across, daemon: next}
  - {at: 100ms, upgrade: all, daemon: next}
expect: [{max_loss: 0%, traffic: across}, {max_mean_hops: 2, sample: 4}, {max_memory: 1GiB}, {max_crashes: 0}]`)
		Expect(fabriclab("run", "lab/ring.yaml")).To(gexec.Exit(0))
		Expect(must(record.Open("runs")).Events).To(HaveEach(HaveField("Daemon", HaveSuffix("/lab/next"))))
		Expect(os.Remove("lab/ring.dot")).To(Succeed())
		Expect(fabriclab("replay", "runs", "--out", "again")).To(gexec.Exit(0))
	})

	It("reports a mistake with its line before any scenario boots", func() {
		write("wrong.yaml", strings.Replace(brief, "switches 10%", "switch sw9-9", 1))
		session := fabriclab("run", "switch-loss", "wrong.yaml")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`wrong.yaml:10: no switch "sw9-9"`))
		Expect("runs").NotTo(BeADirectory())
	})

	It("replays from the record alone, and leaves that record as it was", func() {
		write("brief.yaml", brief)
		Expect(fabriclab("run", "brief.yaml")).To(gexec.Exit(0))
		recorded := must(record.Open("runs"))
		Expect(recorded.Daemon.Version).NotTo(BeEmpty())
		Expect(filepath.Join(recorded.Dir, "logs", "s0-0-0.log")).To(BeARegularFile())
		Expect(os.Remove("brief.yaml")).To(Succeed())

		By("replaying with the same daemon")
		Expect(answer[struct{ Passed bool }]("replay", "runs", "--out", "again").Passed).To(BeTrue())
		again := must(record.Open("again"))
		Expect(again.Scenario).To(Equal(recorded.Scenario))
		Expect(again.Events).To(ConsistOf(And(
			HaveField("Event", recorded.Events[0].Event), HaveField("Start", BeNumerically("~", 750*time.Millisecond, 250*time.Millisecond)))))

		By("replaying with none, into the same directory")
		session := fabriclab("replay", recorded.Dir, "--daemon", "none")
		Expect(session).To(gexec.Exit(1))
		Expect(session.Out).To(gbytes.Say(`ring: loss at most 90% +passed .* FAILED`))
		Expect(os.ReadDir("runs")).To(HaveLen(2))
		Expect(record.Open(recorded.Dir)).To(Equal(recorded))
	})

	DescribeTable("a run that is stopped keeps what it had, and leaves no fabric",
		func(signal syscall.Signal, state record.State, flows int) {
			write("long.yaml", strings.Replace(brief, "duration: 1s", "duration: 1m", 1))
			session := start("run", "long.yaml")
			Eventually(func() (*record.Record, error) { return record.Open("runs") }).
				Should(And(HaveField("Events", HaveLen(1)), HaveField("Flows", HaveLen(1))))
			fabric := must(record.Open("runs")).FabricName
			Expect(emu.Attach(fabric)).Error().NotTo(HaveOccurred())

			Expect(session.Signal(signal).Wait(generous)).NotTo(gexec.Exit(0))
			r := must(record.Open("runs"))
			Expect(r).To(And(HaveField("State", state), HaveField("Passed", false), HaveField("Events", HaveLen(1)), HaveField("Flows", HaveLen(flows))))
			Expect(os.ReadFile(filepath.Join(r.Dir, "junit.xml"))).To(ContainSubstring(`errors="1"`))
			Eventually(func() error { _, err := emu.Attach(fabric); return err }).Should(MatchError(emu.ErrNotRunning))
		},
		Entry("by SIGINT", syscall.SIGINT, record.Interrupted, 5),
		Entry("by SIGTERM", syscall.SIGTERM, record.Interrupted, 5),
		Entry("by SIGKILL", syscall.SIGKILL, record.Unfinished, 1),
	)

	It("saves a fabric's own wiring beside its scenario, which then runs without the original", func(ctx SpecContext) {
		write("ring.dot", "graph { a -- b -- c -- a }")
		fabric := emutest.Up(GinkgoT(), "ring.dot")
		Expect(fabric.Fail(ctx, emu.Link("a", "b"))).To(Succeed())
		Expect(fabriclab("save", "--name", fabric.Name(), "cut.yaml")).To(gexec.Exit(0))
		Expect(os.Remove("ring.dot")).To(Succeed())
		Expect(fabriclab("run", "cut.yaml")).To(gexec.Exit(0))
		Expect(must(record.Open("runs")).Events).To(HaveExactElements(HaveField("Targets", ConsistOf(emu.Link("a", "b")))))
	})

	It("saves what was typed by hand as a scenario that runs", func() {
		name := emutest.Up(GinkgoT(), "ebsn:n=2").Name()
		Expect(fabriclab("fail", "--name", name, "switch", "sw0-2", "--silent")).To(gexec.Exit(0))
		Expect(fabriclab("impair", "--name", name, "s0-0-0", "sw0-0", "--delay", "2ms")).To(gexec.Exit(0))
		Expect(fabriclab("save", "--name", name, "typed.yaml")).To(gexec.Exit(0))

		By("refusing to overwrite a file")
		write("mine.yaml", "mine")
		Expect(fabriclab("save", "--name", name, "mine.yaml")).To(gexec.Exit(2))
		Expect(os.ReadFile("mine.yaml")).To(BeEquivalentTo("mine"))

		Expect(fabriclab("run", "typed.yaml")).To(gexec.Exit(0))
		Expect(must(record.Open("runs")).Events).To(HaveExactElements(
			And(HaveField("Targets", ConsistOf(emu.Switch("sw0-2"))), HaveField("Silent", true)),
			HaveField("Adjustment.Delay", HaveValue(Equal(2*time.Millisecond))),
		))
	})
})
