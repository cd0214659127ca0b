package measure

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/wiring"
	"github.com/fabriclab/fabriclab/topo"
)

const (
	mostSenders = 4
	// mostSockets bounds the sources that wait for late answers.
	mostSockets   = 192
	strandedShown = 10
)

// Sweep pings pairs of servers.
type Sweep struct {
	Network *wiring.Network
	Live    []topo.ServerID
	// Islands labels the nodes that working cables connect.
	Islands []topo.NodeID
	// Patience is how long an answer may take.
	Patience time.Duration
	Report   func(api.Progress)
}

// Run sends one echo for each pair, and never a second.
func (s Sweep) Run(ctx context.Context, options api.PingOptions) (api.PingResult, error) {
	began := time.Now()
	targetsOf, total := choosePairs(s.Live, options)
	var (
		result  api.PingResult
		tally   sync.Mutex
		senders = make(chan struct{}, min(runtime.NumCPU(), mostSenders))
	)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(mostSockets / teamSize)
	for first := 0; first < len(s.Live) && groupCtx.Err() == nil; first += teamSize {
		senders <- struct{}{}
		group.Go(func() error {
			var sources []*source
			for index := first; index < min(first+teamSize, len(s.Live)); index++ {
				sources = append(sources, &source{id: s.Live[index], targets: targetsOf(index)})
			}
			err := s.ping(groupCtx, sources, func() { <-senders })
			tally.Lock()
			defer tally.Unlock()
			for _, member := range sources {
				s.count(&result, member)
			}
			s.Report(api.Progress{Stage: "pinging", Done: result.Pairs, Total: total})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return result, err
	}
	result.Seconds = time.Since(began).Seconds()
	return result, ctx.Err()
}

func (s Sweep) count(result *api.PingResult, member *source) {
	from := member.id
	result.Pairs += len(member.targets)
	for number, answered := range member.answered {
		if answered {
			continue
		}
		to := member.targets[number]
		result.Lost++
		if s.Islands[from] != s.Islands[to] {
			result.CutOff++
		} else if len(result.Stranded) < strandedShown {
			result.Stranded = append(result.Stranded, api.Pair{From: s.Network.Nodes[from].Name, To: s.Network.Nodes[to].Name})
		}
	}
}

// choosePairs returns the targets of each live server, by its index, and how many pairs there are.
func choosePairs(live []topo.ServerID, options api.PingOptions) (targetsOf func(int) []topo.ServerID, total int) {
	others := len(live) - 1
	total = len(live) * others
	if options.Sample == 0 || options.Sample >= total {
		return func(from int) []topo.ServerID { return slices.Concat(live[:from], live[from+1:]) }, total
	}
	// Floyd's algorithm draws distinct pairs.
	random, drawn := rand.New(rand.NewPCG(options.Seed, 0)), make(map[int]bool, options.Sample)
	targets := make([][]topo.ServerID, len(live))
	for last := total - options.Sample; last < total; last++ {
		pair := random.IntN(last + 1)
		if drawn[pair] {
			pair = last
		}
		drawn[pair] = true
		from, to := pair/others, pair%others
		if to >= from {
			to++
		}
		targets[from] = append(targets[from], live[to])
	}
	return func(from int) []topo.ServerID { return targets[from] }, options.Sample
}

// ping calls sent once it needs the CPU no more.
func (s Sweep) ping(ctx context.Context, sources []*source, sent func()) error {
	sent = sync.OnceFunc(sent)
	defer sent()
	var t team
	for _, member := range sources {
		if member.answered = make([]bool, len(member.targets)); len(member.targets) == 0 {
			continue
		}
		echoer, err := newEchoer(s.Network.Namespace(topo.NodeID(member.id)))
		if err != nil {
			return err
		}
		defer echoer.close()
		t.sources, t.echoers = append(t.sources, member), append(t.echoers, echoer)
	}
	t.send(ctx)
	sent()
	t.finish(s.Patience)
	return nil
}
