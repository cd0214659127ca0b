package measure

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/internal/netspace"
	"github.com/fabriclab/fabriclab/internal/softnet"
	"github.com/fabriclab/fabriclab/topo"
)

// mostEchoes bounds a probe's memory. It is over an hour at one a millisecond.
const mostEchoes = 1 << 22

// echo is one of a probe's packets. Its roundTrip is 0 until it is answered.
type echo struct{ sent, roundTrip time.Duration }

// Probe is a stream of echoes from one server to another.
type Probe struct {
	echoer *echoer
	to     topo.ServerID
	start  time.Time

	// mutex guards echoes.
	mutex  sync.Mutex
	echoes []echo
}

// NewProbe opens the probe's socket. Run must follow.
func NewProbe(from netspace.Namespace, to topo.ServerID) (*Probe, error) {
	echoer, err := newEchoer(from)
	return &Probe{echoer: echoer, to: to}, err
}

// Run sends until the context ends, and then waits for late answers, for as long as patience says.
func (p *Probe) Run(ctx context.Context, interval time.Duration, patience func() time.Duration) (api.ProbeResult, error) {
	p.start = time.Now()
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go p.receive(listening)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if len(p.echoes) == mostEchoes {
			return api.ProbeResult{}, fmt.Errorf("a probe sends at most %d echoes: stop it sooner, or lengthen its interval", mostEchoes)
		}
		if !p.outrunning() {
			p.send()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	end := time.Since(p.start)
	for wait := patience(); p.awaiting(wait); {
		time.Sleep(time.Millisecond)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	result := summarise(p.echoes, end)
	result.Start = p.start
	return result, nil
}

func (p *Probe) send() {
	p.mutex.Lock()
	p.echoes = append(p.echoes, echo{sent: time.Since(p.start)})
	p.mutex.Unlock()
	p.echoer.send(p.to, uint32(len(p.echoes)-1))
}

// outrunning reports whether the last echo may still be waiting for a CPU. More would fill the kernel's
// queue, and the probe would measure a loss of its own making.
func (p *Probe) outrunning() bool {
	const manyFrames = 32
	p.mutex.Lock()
	unanswered := len(p.echoes) > 0 && p.echoes[len(p.echoes)-1].roundTrip == 0
	p.mutex.Unlock()
	return unanswered && softnet.Backlog() >= manyFrames
}

// awaiting reports whether an echo is unanswered and still young enough to be.
func (p *Probe) awaiting(patience time.Duration) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, e := range slices.Backward(p.echoes) {
		if e.roundTrip == 0 {
			return time.Since(p.start) < e.sent+patience
		}
	}
	return false
}

// receive closes the socket once nothing more is sent.
func (p *Probe) receive(ctx context.Context) {
	const lookAtContext = 50 * time.Millisecond
	defer p.echoer.close()
	for ctx.Err() == nil {
		number, from, ok := p.echoer.receive()
		if !ok {
			awaitAnswer(lookAtContext, p.echoer)
			continue
		}
		p.mutex.Lock()
		if int(number) < len(p.echoes) && from == p.to {
			p.echoes[number].roundTrip = time.Since(p.start) - p.echoes[number].sent
		}
		p.mutex.Unlock()
	}
}

func summarise(echoes []echo, end time.Duration) api.ProbeResult {
	result := api.ProbeResult{Sent: len(echoes), Outages: []api.Outage{}, Timeline: make([]api.ProbeSlice, end/api.ProbeSliceLength+1)}
	var roundTrips []time.Duration
	var lastGood time.Duration
	losing := false
	mend := func(at time.Duration) {
		if losing {
			result.Outages = append(result.Outages, api.Outage{At: lastGood, Length: at - lastGood})
		}
		lastGood, losing = at, false
	}
	for _, e := range echoes {
		slice := &result.Timeline[e.sent/api.ProbeSliceLength]
		slice.Sent++
		if e.roundTrip == 0 {
			slice.Lost++
			result.Lost++
			losing = true
			continue
		}
		roundTrips = append(roundTrips, e.roundTrip)
		mend(e.sent)
	}
	mend(end)
	if len(roundTrips) > 0 {
		slices.Sort(roundTrips)
		result.MedianRTT = roundTrips[len(roundTrips)/2]
	}
	return result
}
