// Package nodes is what runs inside a server: fabricd, the source-routing daemon.
//
// The kernel moves the packets (package datapath). The daemon is one goroutine that watches its links,
// gossips about damage and keeps the routes right. Thousands share a few cores, so it wakes once a
// second when all is well, and makes no garbage.
package nodes

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fabriclab/fabriclab/internal/contract"
	"github.com/fabriclab/fabriclab/internal/rtnl"
	"github.com/fabriclab/fabriclab/nodes/datapath"
	"github.com/fabriclab/fabriclab/nodes/linkstate"
	"github.com/fabriclab/fabriclab/nodes/liveness"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// Grace is how long the packet path carries on after its daemon last ran.
const Grace = 5 * time.Second

const never = liveness.Never

// tickGrid lets some twenty daemons of a full-size fabric share one wake-up of a CPU, and its warm caches.
const tickGrid = 10 * time.Millisecond

// Config is all that a daemon is told.
type Config struct {
	Plan    *topo.Plan
	Self    topo.ServerID
	Routing routing.Name
	Log     io.Writer
	// Common is the path of the file that contract.CommonSuffix describes.
	Common string
}

// Daemon is a running fabricd. Its times are CLOCK_MONOTONIC, which the packet path uses too.
type Daemon struct {
	Config
	netlink rtnl.Conn
	wire    *wire
	queries int
	sleeper *sleeper
	path    *datapath.Path
	known   *linkstate.Database
	prices  *linkstate.PriceList

	watch   watch
	gossip  gossip
	routes  routes
	planner planner

	nextTick time.Duration
	ticks    int
	// replies is how many more "unreachable" errors may be sent before the next tick.
	replies int
}

// Start installs the packet path, taking over from an earlier daemon if there was one.
func Start(config Config) (*Daemon, error) {
	d := &Daemon{Config: config, known: linkstate.New(config.Plan, config.Self)}
	d.prices = linkstate.NewPriceList(d.known)
	router, err := routing.New(config.Routing, config.Plan, config.Self)
	if err != nil {
		return nil, err
	}
	if d.netlink, err = rtnl.Open(); err != nil {
		return nil, err
	}
	if d.wire, err = openWire(config, d.netlink); err != nil {
		return nil, err
	}
	if d.queries, err = contract.ListenForQueries(); err != nil {
		return nil, err
	}
	if d.sleeper, err = newSleeper(int(d.wire.notices), d.queries, int(d.wire.gossip)); err != nil {
		return nil, err
	}
	d.routes, d.gossip = newRoutes(config.Plan, router), gossip{due: never}
	loaded, err := datapath.Load(d.routes.shape(datapath.Config{Plan: config.Plan, Self: config.Self, Common: config.Common, NICs: d.wire.indexes()}))
	if err != nil {
		return nil, err
	}
	d.path = loaded.Path
	d.watch = newWatch(len(d.path.Links), config.Plan.Servers(), clock())

	if err := d.netlink.Do(rtnl.AddLoopbackHooks(contract.LoopbackIndex)); errors.Is(err, unix.EEXIST) {
		d.inherit()
	} else if err != nil {
		return nil, err
	}
	now := clock()
	d.reviewLinks(now)
	d.reroute(now)
	d.path.Renew(now + Grace)
	if err := loaded.Attach(d.netlink); err != nil {
		return nil, err
	}
	d.tick(clock())
	d.nextTick -= rand.N(liveness.HelloPeriod / 4) // daemons that start together must not tick together
	return d, nil
}

// Run serves until something fails.
func (d *Daemon) Run() error {
	for {
		// While news waits to be passed on, more of it can wait too. That bounds the wake-ups of a storm.
		woken, err := d.sleeper.until(min(d.nextTick, d.watch.due(), d.gossip.due, d.routes.next(), d.planner.due(clock())), d.gossip.due == never)
		if err != nil {
			return fmt.Errorf("waiting: %w", err)
		}
		if woken&noticeCame != 0 {
			d.readNotices()
		}
		now := clock()
		if woken&gossipCame != 0 || now >= d.gossip.due {
			d.readGossip(now)
			d.reaffirm()
		}
		if now >= d.nextTick {
			d.tick(now)
		}
		d.reviewLinks(now)
		d.tendPlan(now)
		if now >= d.gossip.due {
			d.passOn(now)
		}
		if now >= d.routes.next() {
			d.reroute(now)
		}
		if woken&queryCame != 0 {
			d.answerQuery()
		}
		d.giveWay()
	}
}

func (d *Daemon) tick(now time.Duration) {
	d.path.Renew(now + Grace)
	d.nextTick, d.replies = (now + liveness.HelloPeriod).Truncate(tickGrid), repliesPerTick
	d.ticks++
	d.greet(now)
	d.mendNeighbours(now)
}

func (d *Daemon) log(event string) {
	fmt.Fprintln(d.Log, time.Now().UTC().Format("15:04:05.000"), event)
}

func (d *Daemon) links() []topo.Link { return d.Plan.Links(d.Self) }
