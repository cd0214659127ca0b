package e2e_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/emutest"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// The two ends of a direct cable, which both directions between them use.
const cabledA, cabledB = nearEnd, "s0-2-0"

var _ = Describe("Cables", func() {
	speed := func(ctx SpecContext, fabric *emu.Fabric, from, to string) float64 {
		return must(fabric.Iperf(ctx, from, to, emu.IperfOptions{Time: time.Second})).BitsPerSecond
	}
	// A busy machine can only make a rate lower, so the lower bounds are loose.
	limitedTo := func(rate float64) OmegaMatcher {
		return And(BeNumerically("<", 1.03*rate), BeNumerically(">", 0.55*rate))
	}

	It("are shaped both ways, at rates above a gigabit too, and changed while up", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2", emu.Rate(100*emu.Mbit))
		Expect(speed(ctx, fabric, nearEnd, farEnd)).To(limitedTo(100e6))
		Expect(speed(ctx, fabric, farEnd, nearEnd)).To(limitedTo(100e6))
		Expect(fabriclab("impair", cabledA, cabledB, "--rate", "2gbit", "--name", fabric.Name())).To(gexec.Exit(0))
		Eventually(func() float64 { return speed(ctx, fabric, cabledB, cabledA) }).Should(limitedTo(2e9))
		Expect(fabric.Restore(ctx, emu.Link(cabledA, cabledB))).To(Succeed())
		Expect(speed(ctx, fabric, cabledA, cabledB)).To(limitedTo(100e6))
	})

	It("delay frames with no verdict against them, and stop when told", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		result := probeDuring(ctx, fabric, cabledB, 2*time.Second, func() {
			Expect(fabric.Impair(ctx, cabledA, cabledB, emu.Delay(40*time.Millisecond), emu.Jitter(5*time.Millisecond))).To(Succeed())
		})
		Expect(result.Lost).To(BeZero())
		Expect(result.MedianRTT).To(And(BeNumerically(">", 75*time.Millisecond), BeNumerically("<", 150*time.Millisecond)))
		Expect(counted(ctx, fabric, "verdicts")).To(BeZero())
		Expect(fabric.Restore(ctx, emu.All())).To(Succeed())
		Expect(probeDuring(ctx, fabric, cabledB, 0, func() {}).MedianRTT).To(BeNumerically("<", 30*time.Millisecond))
	})

	It("lose their share of frames, and TCP's bytes arrive whole through them", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		Expect(fabric.Impair(ctx, cabledA, cabledB, emu.Loss(5))).To(Succeed())
		result := probeDuring(ctx, fabric, cabledB, 2*time.Second, func() {})
		Expect(float64(result.Lost) / float64(result.Sent)).To(BeNumerically("~", 1-0.95*0.95, 0.05))

		Expect(fabric.Impair(ctx, nearEnd, "sw0-0", emu.Loss(1), emu.Delay(time.Millisecond))).To(Succeed())
		expectIntactDownload(ctx, fabric, 4<<20)
		Expect(counted(ctx, fabric, "verdicts")).To(BeZero())
	})

	It("let TCP fill a slow, long link that a fast one feeds", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2", emu.Rate(emu.Gbit))
		Expect(fabric.Impair(ctx, "sw0-0", "s0-0-1", emu.Limit(100*emu.Mbit), emu.Delay(150*time.Millisecond))).To(Succeed())
		received := func() float64 { return float64(must(fabric.Node(ctx, "s0-0-1")).Ports[0].RxBytes) }
		launch(exec.Command(harness, "iperf", nearEnd, "s0-0-1", "--time", "60s", "--name", fabric.Name()))
		Eventually(func() float64 {
			before, began := received(), time.Now()
			time.Sleep(time.Second)
			return 8 * (received() - before) / time.Since(began).Seconds()
		}).Should(BeNumerically("~", 100e6, 5e6))
	})

	It("answer probes ahead of a full queue", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2")
		Expect(fabric.Impair(ctx, "sw0-0", "s0-0-1", emu.Limit(10*emu.Mbit))).To(Succeed())
		Expect(probeDuring(ctx, fabric, "s0-0-1", 0, func() {}).Lost).To(BeZero())
		inside(ctx, fabric, nearEnd, func() {
			fd := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
			defer unix.Close(fd)
			Expect(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUFFORCE, 64<<20)).To(Succeed())
			for range 400 { // 2.6 s of this cable's time
				Expect(unix.Sendto(fd, make([]byte, 8000), 0, &unix.SockaddrInet4{Addr: topo.ServerID(1).Address().As4(), Port: 9})).To(Succeed())
			}
		})
		Expect(fabric.Output(ctx, nearEnd, "ping", "-c5", "-i0.002", "-w20", "s0-0-1")).To(MatchRegexp(`time=\d{4} ms`))
		Expect(counted(ctx, fabric, "verdicts")).To(BeZero())
	})
})

var _ = Describe("capture", Ordered, func() {
	var fabric *emu.Fabric
	BeforeAll(func() { fabric = emutest.Up(GinkgoT(), "ebsn:n=2") })

	// dissect runs tshark as nobody, since it loads no script as root.
	dissect := func(pcapng []byte, filter string, fields ...string) []string {
		GinkgoHelper()
		dir := must(os.MkdirTemp("", "dissector"))
		defer os.RemoveAll(dir) //nolint:errcheck // a leftover temporary file fails no spec
		dissector := filepath.Join(dir, "fabriclab.lua")
		Expect(os.Chmod(dir, 0o755)).To(Succeed())
		Expect(os.WriteFile(dissector, must(os.ReadFile("../wireshark/fabriclab.lua")), 0o644)).To(Succeed())
		cmd := exec.Command("setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups", "tshark", "-n", "-r", "-",
			"-X", "lua_script:"+dissector, "-o", "ip.check_checksum:true", "-Y", filter, "-T", "fields")
		for _, field := range fields {
			cmd.Args = append(cmd.Args, "-e", field)
		}
		cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(pcapng), GinkgoWriter, append(os.Environ(), "HOME="+dir)
		return strings.FieldsFunc(string(must(cmd.Output())), func(r rune) bool { return r == '\n' })
	}

	It("shows only our own frames on an idle link", func() {
		path := filepath.Join(GinkgoT().TempDir(), "idle.pcapng")
		Expect(fabriclab("capture", "sw0-0", "-w", path, "--time", "2.5s", "--name", fabric.Name())).To(gexec.Exit(0))
		pcapng := must(os.ReadFile(path))
		Expect(dissect(pcapng, "fabriclab.link == 1", "frame.interface_name")).To(ContainElements("sw0-0/sw0-0p0", "sw0-0/sw0-0p1"))
		Expect(dissect(pcapng, "!fabriclab.link", "frame.protocols")).To(BeEmpty())
	})

	It("writes to a pipe, and the dissector reads the route", func(ctx SpecContext) {
		capture := launch(exec.Command(harness, "capture", nearEnd, "--name", fabric.Name()))
		Eventually(capture.Err).Should(gbytes.Say("capturing"))
		Expect(fabric.Trace(ctx, nearEnd, farEnd)).To(HaveField("Hops", 7))
		Eventually(capture.Interrupt()).Should(gexec.Exit(0))
		Expect(dissect(capture.Out.Contents(), "icmp.type == 8", "frame.interface_name", "fabriclab.cursor", "fabriclab.hop", "ip.dst", "ip.checksum.status")).
			To(HaveEach("s0-0-0/eth0\t1\t1,2,1,2,3,1,3\t255.255.255.255,10.0.0.12\t1,1"))
	})

	It("shows the planner's prices", func(ctx SpecContext) {
		var pcapng bytes.Buffer
		planned := emutest.Up(GinkgoT(), "ebsn:n=2", emu.Routing(routing.Balanced))
		planner := func() (api.NodeStatus, error) { return planned.Node(ctx, farEnd) }
		Eventually(planner).Should(HaveField("Daemon.Planner", nearEnd))
		capture := must(planned.Capture(ctx, farEnd, &pcapng))
		Expect(planned.Fail(ctx, emu.Server(nearEnd))).To(Succeed())
		Eventually(planner).Should(HaveField("Daemon.Planner", "s0-0-1"))
		capture.Stop()
		must(capture.Wait())
		Expect(dissect(pcapng.Bytes(), "fabriclab.prices", "fabriclab.planner", "fabriclab.part")).To(ContainElement("1\t0"))
	})

	It("shows RapidIO packets", func(ctx SpecContext) {
		var pcapng bytes.Buffer
		mesh := emutest.Up(GinkgoT(), "srio-example")
		capture := must(mesh.Capture(ctx, "e3", &pcapng))
		Expect(mesh.Endpoint("e0").Doorbell(ctx, "e3", 1)).To(Succeed())
		must(mesh.Endpoint("e0").ReadRegister(ctx, "e3", 0x60))
		capture.Stop()
		must(capture.Wait())
		Expect(dissect(pcapng.Bytes(), "rapidio.source == 0", "rapidio.kind", "rapidio.hops", "rapidio.offset")).To(Equal([]string{"0xa0\t\t", "0x80\t253\t0x000060"}))
	})

	It("records who re-routed a packet", func(ctx SpecContext) {
		var pcapng bytes.Buffer
		capture := must(fabric.Capture(ctx, "s0-0-1", &pcapng))
		Expect(probeDuring(ctx, fabric, farEnd, 500*time.Millisecond, func() {
			must(fabric.Apply(ctx, api.Change{Action: api.Fail, Targets: []emu.Target{emu.NIC("s0-0-1", "eth1")}, Silent: true}))
		}).Lost).NotTo(BeZero())
		capture.Stop()
		Expect(capture.Wait()).To(HaveField("Frames", BeNumerically(">", 0)))
		Expect(dissect(pcapng.Bytes(), "fabriclab.detour", "fabriclab.detour")).To(ContainElement("10.0.0.2"))
	})
})
