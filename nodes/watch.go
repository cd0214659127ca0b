package nodes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fabriclab/fabriclab/internal/softnet"
	"github.com/fabriclab/fabriclab/nodes/frame"
	"github.com/fabriclab/fabriclab/nodes/liveness"
	"github.com/fabriclab/fabriclab/topo"
)

const (
	// bootTime is how long a neighbour that has never been heard is taken to be still starting, unless
	// traffic needs it. Without it a boot would be a storm of false verdicts, which on a busy
	// machine would slow it down further.
	bootTime, bootTimePerServer = time.Minute, 100 * time.Millisecond
	// A probe goes with the first hello, to hear the neighbours that started earlier, and with every so many
	// after it, so that an idle cable's round trip is known.
	hellosPerProbe = 16
)

// watch is the daemon's belief about its own links, indexed by hop - 1.
type watch struct {
	links []liveness.Link
	// acted is the state of each link that routes and reports reflect.
	acted []liveness.State
	// needed is when traffic last found each link silent.
	needed  []time.Duration
	bootEnd time.Duration

	suspicions, verdicts uint64
}

func newWatch(links, servers int, now time.Duration) watch {
	return watch{
		links: make([]liveness.Link, links), acted: make([]liveness.State, links), needed: make([]time.Duration, links),
		bootEnd: now + bootTime + time.Duration(servers)*bootTimePerServer,
	}
}

func (w *watch) due() time.Duration {
	due := never
	for i := range w.links {
		due = min(due, w.links[i].Due())
	}
	return due
}

// greet says hello on every NIC.
func (d *Daemon) greet(now time.Duration) {
	for nic := range d.wire.nics {
		if !d.wire.sendLink(nic, frame.Broadcast, frame.Hello, d.prices.Summary()) {
			d.checkCarrier(nic, now)
		} else if d.ticks == 1 || (d.ticks+int(d.Self))%hellosPerProbe == 0 {
			d.wire.sendLink(nic, frame.Broadcast, frame.Probe, uint64(clock()))
		}
	}
	for i := range d.watch.links {
		d.learnRoundTrip(i)
	}
}

func (d *Daemon) learnRoundTrip(i int) {
	d.watch.links[i].Learn(d.path.Links[i].RoundTrip())
	d.path.Links[i].SetPatience(d.watch.links[i].Patience())
}

// checkCarrier asks when there is cause instead of subscribing, since the kernel walks the subscribers of
// all namespaces for every change to any device.
func (d *Daemon) checkCarrier(nic int, now time.Duration) {
	if running, err := d.netlink.Running(d.wire.nics[nic].name); running || err != nil {
		return
	}
	for i, link := range d.links() {
		if int(link.NIC) == nic && (d.path.Links[i].Heard() != 0 || d.ticks > 1) {
			d.watch.links[i].Condemn(now)
		}
	}
}

// reviewLinks probes what is in doubt and acts on what has changed.
func (d *Daemon) reviewLinks(now time.Duration) {
	for i, link := range d.links() {
		if heard := d.path.Links[i].Heard(); liveness.MissesHello(now, heard) && (heard != 0 || now > d.watch.bootEnd) {
			d.watch.links[i].Doubt(now)
		}
		if d.path.Links[i].TakeOverdue() {
			d.watch.needed[i] = now
			if d.watch.acted[i] != liveness.Up && !d.path.Links[i].Avoided() {
				d.routes.due = now
			}
			d.watch.links[i].Doubt(now)
			// A cable with no delay has answered by the time that the probe is sent. If this one has not,
			// the whole switch may be dead, and its other links are checked in the same wait.
			if d.stepLink(i, now) {
				d.doubtNIC(int(link.NIC), now)
			}
		}
	}
	for i := range d.watch.links {
		d.stepLink(i, now)
	}
	for i := range d.watch.links {
		if state := d.watch.links[i].State(); state != d.watch.acted[i] {
			d.act(i, state, now)
		}
	}
}

// giveWay leaves the CPU to a kernel that is far behind. Sound links are silent then, and daemons that
// probed them and spread verdicts would keep it from ever catching up.
func (d *Daemon) giveWay() {
	const farBehind, pause, mostPauses = 100, 500 * time.Millisecond, 4
	troubled := d.wire.refused || slices.Contains(d.watch.acted, liveness.Suspect)
	d.wire.refused = false
	for pauses := 0; troubled && pauses < mostPauses && softnet.Backlog() >= farBehind; pauses++ {
		d.path.Renew(clock() + Grace)
		time.Sleep(pause + rand.N(pause))
		for i := range d.watch.links {
			d.watch.links[i].Spare(clock() + pause)
		}
	}
}

func (d *Daemon) doubtNIC(nic int, now time.Duration) {
	for i, link := range d.links() {
		if int(link.NIC) == nic {
			d.watch.links[i].Doubt(now)
			d.watch.needed[i] = now
		}
	}
}

// stepLink reports whether the link is still being checked.
func (d *Daemon) stepLink(i int, now time.Duration) bool {
	belief, state, link := &d.watch.links[i], &d.path.Links[i], d.links()[i]
	if belief.AboutToSuspect(now, state.Heard()) && softnet.Backlog() > 0 {
		belief.Excuse(now)
	}
	if belief.Step(now, state.Heard()) {
		for range liveness.RoundSize {
			if !d.wire.sendLink(int(link.NIC), link.PeerMAC(), frame.Probe, uint64(clock())) {
				d.checkCarrier(int(link.NIC), now)
			}
			if belief.Step(now, state.Heard()); !belief.Checking() {
				break
			}
		}
	}
	return belief.Checking()
}

func (d *Daemon) act(i int, state liveness.State, now time.Duration) {
	before, link := d.watch.acted[i], d.links()[i]
	d.watch.acted[i] = state
	// Only traffic makes it urgent. When hundreds of servers fail, most of their neighbours are idle.
	if d.routes.noteNews(now, 2*leastGap); d.inDemand(i, now) {
		d.routes.due = now
	}
	switch state {
	case liveness.Up:
		d.learnRoundTrip(i)
	case liveness.Suspect:
		d.watch.suspicions++
	case liveness.Down:
		d.watch.verdicts++
	}
	if state != liveness.Down && before != liveness.Down {
		return
	}
	d.log(fmt.Sprintf("link to %s on %s is %s", link.Peer.Address(), d.wire.nics[link.NIC].name, state))
	d.known.Declare(topo.Hop(i+1), state == liveness.Down)
	d.noteNews(now)
	if state == liveness.Up {
		// The neighbour need not wait for our next hello, and may have missed anything.
		d.wire.sendLink(int(link.NIC), link.PeerMAC(), frame.Hello, d.prices.Summary())
		d.tellAll(link)
	}
}
