// Package liveness decides whether one link works. It makes no system calls: the caller brings the time
// and the evidence, and sends the probes.
//
// Silence leads to two different things. Suspicion comes within milliseconds and only makes this server
// steer around the link, so a wrong one costs a short detour. A verdict is told to the whole fabric, so it
// needs both many unanswered probes and much time, and neither a busy CPU nor a lossy cable gives that.
package liveness

import "time"

// State is what a server believes of a link.
type State uint8

// The states.
const (
	Up State = iota
	Suspect
	Down
)

func (s State) String() string { return [...]string{"up", "suspect", "down"}[s] }

const (
	// HelloPeriod is how often a daemon shows that it lives.
	HelloPeriod = time.Second
	// HelloWithin allows for a late one.
	HelloWithin = HelloPeriod + 100*time.Millisecond

	leastPatience = time.Millisecond
	mostPatience  = 5 * time.Second
	longestPause  = 128 * time.Millisecond
	longestExcuse = 30 * time.Millisecond

	// RoundSize is how many probes to send, until one is answered, each time that Step asks. Several keep a
	// lossy cable from being taken for a dead one, and cost far less than more wake-ups would.
	RoundSize     = 4
	verdictRounds = 6
	verdictAfter  = 300 * time.Millisecond
)

// Never is the due time of a link that needs no attention.
const Never = time.Duration(1<<63 - 1)

// Link follows one link. Its zero value is a link that is up.
type Link struct {
	state    State
	patience time.Duration
	// doubted is when the present check began, or when the verdict fell; it is 0 while the link is trusted.
	doubted time.Duration
	rounds  int
	due     time.Duration
	spared  time.Duration
}

// State returns the present belief.
func (l *Link) State() State { return l.state }

// Checking reports whether probes are out.
func (l *Link) Checking() bool { return l.doubted != 0 && l.state != Down }

// Due returns when Step must next be called.
func (l *Link) Due() time.Duration {
	if !l.Checking() {
		return Never
	}
	return l.due
}

// Patience is how long an answer may take.
func (l *Link) Patience() time.Duration { return max(l.patience, leastPatience) }

// Learn takes the latest round trip. Patience rises at once and falls by halves, to ride out jitter.
func (l *Link) Learn(roundTrip time.Duration) {
	l.patience = min(max(2*roundTrip, l.patience/2), mostPatience)
}

// Doubt starts a check, unless one is running or the link is down.
func (l *Link) Doubt(now time.Duration) {
	if l.doubted == 0 {
		l.doubted, l.due, l.rounds = now, now, 0
	}
}

// MissesHello reports whether a neighbour last heard at the given time should have said hello since.
func MissesHello(now, heard time.Duration) bool { return now-heard > HelloWithin }

// Spare keeps silence from bringing a verdict before a time.
func (l *Link) Spare(until time.Duration) { l.spared = max(l.spared, until) }

// AboutToSuspect reports whether Step would now turn to suspicion, unless the neighbour has been heard.
func (l *Link) AboutToSuspect(now, heard time.Duration) bool {
	return l.state == Up && l.rounds > 0 && now >= l.Due() && heard < l.doubted
}

// Excuse gives the probes a little longer, as when they may be waiting for a CPU. It does so for only so long.
func (l *Link) Excuse(now time.Duration) {
	if now-l.doubted < longestExcuse {
		l.due = now + leastPatience
	}
}

// Condemn gives the verdict without a check, as when the NIC has no carrier.
func (l *Link) Condemn(now time.Duration) { l.state, l.doubted = Down, now }

// Step moves on, given when the neighbour was last heard, and returns whether to probe it now.
func (l *Link) Step(now, heard time.Duration) (probe bool) {
	if l.doubted != 0 && heard >= l.doubted {
		l.state, l.doubted = Up, 0
	}
	if now < l.Due() {
		return false
	}
	waited := now - l.doubted
	if l.rounds >= verdictRounds && waited >= verdictAfter+l.Patience() && now >= l.spared {
		l.Condemn(now)
		return false
	}
	if l.rounds > 0 && waited >= l.Patience() {
		l.state = Suspect
	}
	l.rounds++
	l.due = now + min(max(l.Patience(), 3*waited), longestPause)
	return true
}
