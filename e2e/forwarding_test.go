package e2e_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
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
	"github.com/fabriclab/fabriclab/nodes/frame"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// expectIntactDownload has curl fetch random bytes from the far end.
func expectIntactDownload(ctx SpecContext, fabric *emu.Fabric, size int) {
	GinkgoHelper()
	content := make([]byte, size)
	must(rand.Read(content))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})}
	defer server.Close()
	inside(ctx, fabric, farEnd, func() {
		go server.Serve(must(net.Listen("tcp4", ":80"))) //nolint:errcheck // it ends when closed
	})
	fetched := must(fabric.Output(ctx, nearEnd, "curl", "-sS", "--noproxy", "*", "--max-time", "60", "http://"+farEnd+"/"))
	Expect(sha256.Sum256([]byte(fetched))).To(Equal(sha256.Sum256(content)))
}

var _ = Describe("Forwarding", Ordered, ContinueOnFailure, func() {
	var fabric *emu.Fabric
	BeforeAll(func() { fabric = emutest.Up(GinkgoT(), "ebsn:n=3") })

	It("carries ping by name at the advertised MTU, and fragments above it", func(ctx SpecContext) {
		Expect(fabric.Output(ctx, nearEnd, "cat", "/sys/class/net/lo/mtu")).To(Equal("8900\n"))
		Expect(fabric.Output(ctx, nearEnd, "ping", "-c1", "-Mdo", "-s8872", farEnd)).To(ContainSubstring("8880 bytes from s1-1-1"))
		Expect(fabric.Output(ctx, nearEnd, "ping", "-c1", "-s30000", farEnd)).To(ContainSubstring("1 received"))
		_, err := fabric.Output(ctx, nearEnd, "ping", "-c1", "-Mdo", "-s8873", farEnd)
		Expect(err).To(MatchError(ContainSubstring("too long")))
	})

	It("carries curl and iperf3", func(ctx SpecContext) {
		expectIntactDownload(ctx, fabric, 32<<20)
		for _, protocol := range []string{"--udp=false", "--udp"} {
			Expect(answer[emu.IperfResult]("iperf", nearEnd, farEnd, "--name", fabric.Name(), "--time", "1s", protocol).BitsPerSecond).To(BeNumerically(">", 1e7))
		}
	})

	It("delivers a batch of datagrams, as QUIC sends them, one by one", func(ctx SpecContext) {
		var receiver net.PacketConn
		inside(ctx, fabric, farEnd, func() { receiver = must(net.ListenPacket("udp4", ":4433")) })
		defer receiver.Close()
		to := &unix.SockaddrInet4{Addr: must(fabric.Node(ctx, farEnd)).Address.As4(), Port: 4433}
		inside(ctx, fabric, nearEnd, func() {
			fd := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
			defer unix.Close(fd)
			Expect(unix.SetsockoptInt(fd, unix.SOL_UDP, unix.UDP_SEGMENT, 4)).To(Succeed())
			Expect(unix.Sendto(fd, []byte("one two six "), 0, to)).To(Succeed())
		})
		Expect(receiver.SetDeadline(time.Now().Add(10 * time.Second))).To(Succeed())
		for _, want := range []string{"one ", "two ", "six "} {
			datagram := make([]byte, 100)
			length, _, err := receiver.ReadFrom(datagram)
			Expect(string(datagram[:length]), err).To(Equal(want))
		}
	})

	DescribeTable("crosses exactly the cables that the route names", func(ctx SpecContext, from, to string) {
		there, back := routesTo(ctx, fabric, from, to)[0], routesTo(ctx, fabric, to, from)[0]
		Expect(fabric.Trace(ctx, from, to)).To(HaveField("Path", there))
		const pings, size = 200, 8000
		// Hellos and probes come to less than a twentieth of the pings' bytes, and no ping may stray.
		Expect(busyCables(ctx, fabric, pings*size/20, func() {
			Expect(fabric.Output(ctx, from, "ping", "-q", "-f", "-c", fmt.Sprint(pings), "-s", fmt.Sprint(size), to)).To(ContainSubstring(" 0% packet loss"))
		})).To(ConsistOf(slices.Compact(slices.Sorted(slices.Values(cablesOf(there, back))))))
	}, Entry(nil, nearEnd, farEnd), Entry(nil, "s5-2-1", "s0-4-2"), Entry(nil, "s3-3-0", "s3-3-2"))

	It("needs no neighbour entry that counts against the kernel's shared limit", func(ctx SpecContext) {
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
		Expect(fabric.Output(ctx, nearEnd, "ip", "-4", "neigh", "show", "nud", "all")).To(MatchRegexp(`\A0.0.0.0 dev lo .*PERMANENT\s*\z`))
	})

	It("counts and drops malformed frames", func(ctx SpecContext) {
		neighbour := topo.ServerID(1)
		data := func(change func(f []byte) []byte) []byte {
			f := frame.AppendControl(nil, neighbour.MAC(0), topo.ServerID(0).MAC(0), unix.ETH_P_IP, 0)
			f = append(f, make([]byte, 200)...)
			f[frame.Payload+9], f[frame.DataVersion] = unix.IPPROTO_UDP, frame.Version
			binary.BigEndian.PutUint16(f[frame.OuterUDP+2:], frame.Port)
			copy(f[frame.Inner+16:], neighbour.Address().AsSlice())
			return change(f)
		}
		set := func(offset int, value byte) []byte {
			return data(func(f []byte) []byte { f[offset] = value; return f })
		}
		control := func(etherType uint16, kind frame.Kind, body ...byte) []byte {
			return append(frame.AppendControl(nil, neighbour.MAC(0), topo.ServerID(0).MAC(0), etherType, kind), body...)
		}
		frames := [][]byte{
			data(func(f []byte) []byte { return f }), // sound, to show that the others fail for their one flaw
			data(func(f []byte) []byte { return f[:frame.Hops] }),
			set(frame.DataVersion, 9), set(frame.Cursor, 33), set(frame.Hops, 200), set(frame.Inner+19, 77), set(frame.SourceMAC+4, 99),
			control(frame.LinkType, frame.Hello, 0, 0), control(frame.LinkType, 9, make([]byte, 8)...),
			control(frame.GossipType, frame.Reports, 0, 50), control(frame.GossipType, frame.Reports, 0, 7, 255, 255, 0, 0, 0, 1, 0),
		}
		inside(ctx, fabric, nearEnd, func() {
			fd := must(unix.Socket(unix.AF_PACKET, unix.SOCK_RAW, 0))
			defer unix.Close(fd)
			for _, f := range frames {
				Expect(unix.Sendto(fd, f, 0, &unix.SockaddrLinklayer{Ifindex: must(net.InterfaceByName("eth0")).Index})).To(Succeed())
			}
		})
		Eventually(func() (api.NodeStatus, error) { return fabric.Node(ctx, "s0-0-1") }).
			Should(HaveField("Daemon.Counters", HaveKeyWithValue("malformed", BeEquivalentTo(len(frames)-1))))
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
	})

	It("says at once that an address is nobody's", func(ctx SpecContext) {
		output, _ := fabric.Output(ctx, nearEnd, "ping", "-c1", "-W30", "10.0.200.1")
		Expect(output).To(ContainSubstring("Destination Host Unreachable"))
	})
})

var _ = Describe("iperf", func() {
	DescribeTable("gives a clear error, never a figure", func(program, message string, code int) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=2", emu.Daemon(emu.NoDaemon))
		switch program {
		case "real":
		case "":
			GinkgoT().Setenv("PATH", GinkgoT().TempDir())
		default:
			fake := script(program)
			Expect(os.Rename(fake, filepath.Join(filepath.Dir(fake), "iperf3"))).To(Succeed())
			GinkgoT().Setenv("PATH", filepath.Dir(fake))
		}
		session := fabriclab("iperf", nearEnd, farEnd, "--name", fabric.Name())
		Expect(session).To(gexec.Exit(code))
		Expect(session.Err).To(gbytes.Say(message))
		Expect(session.Out.Contents()).To(BeEmpty())
	},
		Entry("when the peer is unreachable", "real", "unable to connect.*unreachable", 1),
		Entry("when iperf3 is missing", "", "apt-get install iperf3", 2),
		Entry("when iperf3 prints something new", "echo Server listening", "no receiver's total", 1),
	)
})

var _ = Describe("Multipath", func() {
	It("spreads flows over three disjoint paths, and keeps each to one", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=3", emu.Routing(routing.Multipath), emu.Rate(100*emu.Mbit))
		var speed float64
		// Acknowledgements come to far less than this.
		const least = 2 << 20
		busy := busyCables(ctx, fabric, least, func() {
			speed = must(fabric.Iperf(ctx, nearEnd, farEnd, emu.IperfOptions{Time: 2 * time.Second, Parallel: 12})).BitsPerSecond
		})
		paths := routesTo(ctx, fabric, nearEnd, farEnd)
		Expect(paths).To(HaveLen(3))
		Expect(busy).To(ConsistOf(cablesOf(paths...)))
		Expect(speed).To(BeNumerically(">", 120e6))

		busy = busyCables(ctx, fabric, least, func() { must(fabric.Iperf(ctx, nearEnd, farEnd, emu.IperfOptions{Time: time.Second})) })
		Expect(busy).To(Or(ConsistOf(cablesOf(paths[0])), ConsistOf(cablesOf(paths[1])), ConsistOf(cablesOf(paths[2]))))
	})

	It("finds the paths again when a server on one of them fails", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=3", emu.Routing(routing.Multipath), emu.Rate(100*emu.Mbit))
		must(fabric.Iperf(ctx, nearEnd, farEnd, emu.IperfOptions{Time: time.Second}))
		path := routesTo(ctx, fabric, nearEnd, farEnd)[0]
		relay := path[1+slices.IndexFunc(path[1:], func(name string) bool { return !strings.HasPrefix(name, "sw") })]
		Expect(fabric.Fail(ctx, emu.Server(relay))).To(Succeed())
		Eventually(func() [][]string { return routesTo(ctx, fabric, nearEnd, farEnd) }).ShouldNot(ContainElement(ContainElement(relay)))
		expectIntactDownload(ctx, fabric, 1<<20)
	})
})

var _ = Describe("A sweep over slow cables", func() {
	It("loses nothing to their queues", func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn:n=4", emu.Rate(emu.Mbit))
		Expect(lostPairs(ctx, fabric)()).To(BeZero())
	})
})

var _ = Describe("The full EBSN", func() {
	It("boots 2,048 servers, forwards, and survives the loss of a fifth of them", Serial, func(ctx SpecContext) {
		fabric := emutest.Up(GinkgoT(), "ebsn")
		Expect(fabric.Status(ctx)).To(And(HaveField("Size", topo.Size{Servers: 2048, Switches: 256, Cables: 4096}), HaveField("Daemons", 2048)))
		sample := func() (api.PingResult, error) {
			return fabric.PingAll(ctx, emu.PingOptions{Sample: 30000, Seed: 1}, nil)
		}
		Expect(sample()).To(And(HaveField("Pairs", 30000), HaveField("Lost", 0)))
		Expect(fabric.Trace(ctx, nearEnd, farEnd)).To(HaveField("Hops", 7))
		Expect(fabric.Iperf(ctx, nearEnd, farEnd, emu.IperfOptions{Time: time.Second})).To(HaveField("BitsPerSecond", BeNumerically(">", 1e8)))
		Expect(counted(ctx, fabric, "verdicts")).To(BeZero())

		Expect(fabric.Fail(ctx, emu.Servers(20), emu.Silently())).To(Succeed())
		Eventually(sample).Should(strandNoPair())
	})
})
