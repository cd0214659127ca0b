package liveness_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/nodes/liveness"
)

const start = time.Hour

// checkSilent steps a doubted link whenever it is due, and returns when it first reached each state.
func checkSilent(link *liveness.Link) (reached map[liveness.State]time.Duration, probes int) {
	reached = map[liveness.State]time.Duration{}
	link.Doubt(start)
	for now := link.Due(); now < start+time.Minute; now = link.Due() {
		if link.Step(now, 0) {
			probes++
		}
		if _, seen := reached[link.State()]; !seen {
			reached[link.State()] = now - start
		}
	}
	return reached, probes
}

func TestSilenceIsSuspectSoonAndDownLater(t *testing.T) {
	g := NewWithT(t)
	var link liveness.Link
	reached, probes := checkSilent(&link)
	g.Expect(reached[liveness.Suspect]).To(Equal(time.Millisecond))
	g.Expect(reached[liveness.Down]).To(BeNumerically("~", 320*time.Millisecond, 20*time.Millisecond))
	g.Expect(probes).To(Equal(6))

	link.Step(start+time.Minute, start+time.Minute)
	g.Expect(link.State()).To(Equal(liveness.Up))
}

func TestPatienceFollowsTheRoundTrip(t *testing.T) {
	g := NewWithT(t)
	var link liveness.Link
	link.Learn(300 * time.Millisecond)
	reached, _ := checkSilent(&link)
	g.Expect(reached[liveness.Suspect]).To(BeNumerically(">=", 600*time.Millisecond))
	for range 12 {
		link.Learn(20 * time.Microsecond)
	}
	g.Expect(link.Patience()).To(Equal(time.Millisecond))
}

func TestExcusesDelaySuspicionButNotForEver(t *testing.T) {
	var link liveness.Link
	link.Doubt(start)
	var now time.Duration
	for link.State() == liveness.Up && now < start+time.Minute {
		if now = link.Due(); link.AboutToSuspect(now, 0) {
			link.Excuse(now)
		}
		link.Step(now, 0)
	}
	NewWithT(t).Expect(now - start).To(Equal(30 * time.Millisecond))
}

func TestAStarvedDaemonGivesNoVerdictOnFewProbes(t *testing.T) {
	var link liveness.Link
	link.Doubt(start)
	for stall := range time.Duration(5) {
		link.Step(start+stall*time.Second, 0)
	}
	NewWithT(t).Expect(link.State()).To(Equal(liveness.Suspect))
}
