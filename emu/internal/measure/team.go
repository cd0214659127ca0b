package measure

import (
	"context"
	"time"

	"github.com/fabriclab/fabriclab/topo"
)

// A team of neighbouring sources takes the same few targets in turn. The devices on the way then stay in
// the CPU's cache, and each link's echoes come so close together that one probe of the daemon's covers all.
const teamSize, turn = 8, 4

const (
	// mostInFlight bounds a team's echoes. All teams that send together must fit a shaped cable's queue.
	mostInFlight = 64
	// stall is how long those wait for an answer before they are written off.
	stall = 20 * time.Millisecond
	// mostStalls bounds that wait while the kernel itself is behind.
	mostStalls = 50
)

// source is one server's part of a sweep.
type source struct {
	id       topo.ServerID
	targets  []topo.ServerID
	answered []bool
	awaited  int
}

// team is some sources, each with its echoer.
type team struct {
	sources []*source
	echoers []*echoer
	awaited int
}

func (t *team) send(ctx context.Context) {
	longest, sent, earlier := 0, 0, 0
	for _, s := range t.sources {
		longest = max(longest, len(s.targets))
	}
	for first := 0; first < longest && ctx.Err() == nil; first += turn {
		for i, s := range t.sources {
			for number := first; number < min(first+turn, len(s.targets)); number++ {
				if t.echoers[i].send(s.targets[number], uint32(number)) {
					s.awaited, t.awaited, sent = s.awaited+1, t.awaited+1, sent+1
				}
			}
			if sent >= mostInFlight {
				// Dead ends are no reason to wait: only echoes that are mostly unanswered may be filling a queue.
				t.pace(earlier + mostInFlight/4)
				sent, earlier = 0, t.awaited
			}
		}
	}
}

func (t *team) pace(keep int) {
	for range mostStalls {
		if t.collect(keep, stall); t.awaited <= keep || backlog() < mostInFlight/4 {
			return
		}
	}
}

// collect takes answers until no more than keep are awaited, or a whole wait passes without one.
func (t *team) collect(keep int, wait time.Duration) {
	for deadline := time.Now().Add(wait); ; awaitAnswer(time.Until(deadline), t.echoers...) {
		late := time.Now().After(deadline)
		if t.takeAnswers() {
			late, deadline = false, time.Now().Add(wait)
		}
		if t.awaited <= keep || late {
			return
		}
	}
}

// takeAnswers reports whether there were any.
func (t *team) takeAnswers() bool {
	before := t.awaited
	for i, s := range t.sources {
		for s.awaited > 0 {
			number, sender, ok := t.echoers[i].receive()
			if !ok {
				break
			}
			if int(number) < len(s.targets) && s.targets[number] == sender && !s.answered[number] {
				s.answered[number], s.awaited, t.awaited = true, s.awaited-1, t.awaited-1
			}
		}
	}
	return t.awaited < before
}
