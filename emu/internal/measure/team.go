package measure

import (
	"context"
	"time"

	"github.com/fabriclab/fabriclab/internal/softnet"
	"github.com/fabriclab/fabriclab/topo"
)

// A team of neighbouring sources takes the same few targets in turn. The devices on the way then stay in
// the CPU's cache, and each link's echoes come so close together that one probe of the daemon's covers all.
const teamSize, turn = 8, 4

const (
	// A team waits for answers after each batch of echoes, and leaves at most as many in queues. Two
	// batches from every team that sends must fit a shaped cable's queue.
	batch = 64
	// stall is how long it waits for any answer before it writes the rest off.
	stall = 20 * time.Millisecond
	// glance is how often it looks whether the kernel has caught up.
	glance = 2 * time.Millisecond
)

// source is one server's part of a sweep.
type source struct {
	id       topo.ServerID
	targets  []topo.ServerID
	answered []bool
	awaited  int
	// The echoes of the present batch have the numbers from recent up to next.
	recent, next int
}

// team is some sources, each with its echoer.
type team struct {
	sources []*source
	echoers []*echoer
	// awaited includes those that are writtenOff.
	awaited, writtenOff int
	// queueing says that an earlier batch has been answered since the present one began.
	queueing bool
}

func (t *team) send(ctx context.Context) {
	sent, earlier := 0, 0
	for more := true; more && ctx.Err() == nil; {
		more = false
		for i, s := range t.sources {
			before := t.awaited
			for end := min(s.next+turn, len(s.targets)); s.next < end; s.next, more = s.next+1, true {
				if t.echoers[i].send(s.targets[s.next], uint32(s.next)) {
					s.awaited, t.awaited, sent = s.awaited+1, t.awaited+1, sent+1
				}
			}
			if t.awaitKernel(before); sent >= batch {
				t.pace(earlier)
				sent, earlier = 0, t.awaited
			}
		}
	}
}

// awaitKernel keeps a sender from outrunning its own frames. Probes would queue among them, and daemons
// would suspect sound links.
func (t *team) awaitKernel(before int) {
	answered := func() bool { return t.awaited <= before }
	t.takeAnswers()
	for glances := stall / glance; glances > 0 && !answered() && softnet.Backlog() > 0; glances-- {
		t.collect(answered, glance)
	}
}

// pace ends a batch, given the echoes that were awaited before it. A few that go unanswered are taken for
// dead ends, which are no reason to wait, unless late answers show that a queue is filling.
func (t *team) pace(earlier int) {
	mayGoOn := func() bool { return t.awaited <= earlier+batch/4 && (!t.queueing || t.awaited <= t.writtenOff+batch) }
	if !t.collect(mayGoOn, stall) {
		t.writtenOff = t.awaited
	}
	t.writtenOff, t.queueing = min(t.writtenOff, t.awaited), false
	for _, s := range t.sources {
		s.recent = s.next
	}
}

// finish waits for the last answers.
func (t *team) finish(patience time.Duration) {
	t.collect(func() bool { return t.awaited == 0 }, patience)
}

// collect takes answers until there are enough. It fails if a whole wait passes without one.
func (t *team) collect(enough func() bool, wait time.Duration) bool {
	for deadline := time.Now().Add(wait); ; awaitAnswer(time.Until(deadline), t.echoers...) {
		late := time.Now().After(deadline)
		if t.takeAnswers() {
			late, deadline = false, time.Now().Add(wait)
		}
		if enough() || late {
			return enough()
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
			if int(number) < s.next && s.targets[number] == sender && !s.answered[number] {
				s.answered[number], s.awaited, t.awaited = true, s.awaited-1, t.awaited-1
				t.queueing = t.queueing || int(number) < s.recent
			}
		}
	}
	return t.awaited < before
}
