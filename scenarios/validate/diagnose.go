package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/scenarios"
	"github.com/fabriclab/fabriclab/scenarios/record"
)

// missOf returns a run's first failed verdict on a measure, or nil.
func missOf(r *record.Record, measure scenarios.Measure) *record.Verdict {
	for i, e := range r.Scenario.Expectations {
		if e.Measure == measure && r.Verdicts[i].Outcome == record.Failed {
			return &r.Verdicts[i]
		}
	}
	return nil
}

// tellingMiss is the index of the verdict that best explains a run: a crash, the first miss, or else the first.
func tellingMiss(r *record.Record) int {
	crash := missOf(r, scenarios.MaxCrashes)
	return max(0, slices.IndexFunc(r.Verdicts, func(v record.Verdict) bool {
		return v.Outcome == record.Failed && (crash == nil || v.Expectation == crash.Expectation)
	}))
}

var labels = map[scenarios.Measure]string{
	scenarios.MaxOutage: "outage ", scenarios.MaxLoss: "loss ", scenarios.MaxMemoryGrowth: "memory growth ", scenarios.MaxCPU: "CPU ",
}

// headline is what a run observed of its first expectation, or of the one that a failed run of the same stage missed.
func headline(r, failed *record.Record) string {
	if r.State != record.Complete {
		return string(r.State)
	}
	index := 0
	if failed != nil {
		index = tellingMiss(failed)
	}
	if v := r.Verdicts[index]; v.Outcome == record.Failed && v.Figure == 0 {
		return v.Observed // it says why there is no figure
	}
	return labels[r.Scenario.Expectations[index].Measure] + r.Verdicts[index].Observed
}

// diagnose completes "the candidate …" for a run that failed.
func (s stage) diagnose(r *record.Record) string {
	if r.State != record.Complete {
		cause, _, _ := strings.Cut(r.Error, "; its last output")
		switch {
		case neverBooted(r):
			return "never gets ready: " + cause
		case s.builds != candidateAlone && !r.Started.IsZero():
			return "does not allow one build to replace the other: " + cause
		}
		return "does not let the stage run: " + cause
	}
	fault, evidence := s.fault, headline(r, r)
	switch crash, leak, sweep := missOf(r, scenarios.MaxCrashes), missOf(r, scenarios.MaxMemoryGrowth), missOf(r, scenarios.Reachable); {
	case crash != nil:
		return fmt.Sprintf("crashes within %s (%s)", r.Elapsed.Truncate(time.Second)+time.Second, crash.Observed)
	case s.own != nil:
		evidence = r.Verdicts[tellingMiss(r)].Expectation + ", but saw " + r.Verdicts[tellingMiss(r)].Observed
	case leak != nil && leak.Figure > 0:
		fault, evidence = "leaks memory", fmt.Sprintf("each daemon grew by %s in %s", leak.Observed, r.Scenario.Duration-r.Scenario.Expectations[0].Since)
	case s.template == "fault" && staysDown(r):
		fault = "never re-routes around " + r.Scenario.Events[0].Targets[0].String()
	case sweep != nil && s.builds == candidateAlone && len(r.Events) == 0 && blackHole(r, sweep.Sweep) != "":
		fault, evidence = "black-holes "+blackHole(r, sweep.Sweep), sweep.Observed
	}
	return fmt.Sprintf("%s (%s)", fault, evidence)
}

// staysDown reports whether a probe's last echoes were all lost.
func staysDown(r *record.Record) bool {
	const lastSlices = 5
	return slices.ContainsFunc(r.Flows, func(f record.Flow) bool {
		return f.Probe != nil && !slices.ContainsFunc(f.Probe.Timeline[max(0, len(f.Probe.Timeline)-lastSlices):],
			func(slice api.ProbeSlice) bool { return slice.Lost < slice.Sent })
	})
}

// blackHole names the one server that is in every stranded pair, if its pairs can account for all that were lost.
func blackHole(r *record.Record, sweep *api.PingResult) (server string) {
	const leastEvidence = 3
	if sweep == nil || len(sweep.Stranded) < leastEvidence || sweep.Lost > 2*(len(r.Scenario.Wiring.Servers())-1) {
		return ""
	}
	for _, suspect := range []string{sweep.Stranded[0].To, sweep.Stranded[0].From} {
		if !slices.ContainsFunc(sweep.Stranded, func(p api.Pair) bool { return p.From != suspect && p.To != suspect }) {
			server = cmp.Or(server, suspect)
		}
	}
	return server
}
