package validate

import (
	"context"
	"errors"
	"math"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/emu/profile"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/scenarios"
	"github.com/fabriclab/fabriclab/scenarios/record"
	"github.com/fabriclab/fabriclab/scenarios/validate/result"
)

// attempt runs a stage on one build. For the baseline, an upgrade is to itself.
func (g *gate) attempt(ctx context.Context, s stage, of build) (*record.Record, error) {
	if s.part == api.KindLink && g.noSpareLink != nil {
		return nil, g.noSpareLink
	}
	options := *g.Options
	if of == baseline {
		options.Sample = script{Options: g.Options}.Later()
	}
	scenario, boot, err := s.scenario(&options, g.daemon(of))
	if err != nil {
		return nil, err
	}
	r, err := g.play(ctx, scenario, boot, of)
	if s.name == start.name && of == candidate && r != nil {
		g.result.Candidate = r.Daemon
	}
	return r, err
}

// judge reports on a stage. The reference is the baseline's run of it, if there has been one.
func (g *gate) judge(ctx context.Context, s stage, reference *record.Record) error {
	if s.builds != candidateAlone && profile.Is(g.Baseline) != profile.Is(g.Candidate) {
		g.report(result.Stage{Name: s.name, Outcome: result.Skipped, Finding: "a profile and a program cannot share a fabric"})
		return nil
	}
	row, err := g.weigh(ctx, s, reference)
	if errors.Is(err, scenarios.ErrNoSparePart) && s.own == nil {
		row, err = result.Stage{Outcome: result.Skipped, Finding: err.Error()}, nil
	}
	if row.Name = s.name; err == nil {
		g.report(row)
	}
	return err
}

// weigh fails a candidate only if it misses twice, with a run of the baseline between, since a busy
// machine can spoil any one run. A crash is never the machine's doing, and need not come again.
func (g *gate) weigh(ctx context.Context, s stage, reference *record.Record) (row result.Stage, err error) {
	first, err := g.attempt(ctx, s, candidate)
	if err != nil {
		return row, err
	}
	if reference != nil {
		row.Baseline = side(reference, headline(reference, nil))
	}
	row.Outcome, row.Candidate = result.Passed, side(first, headline(first, nil))
	if first.Passed {
		return row, nil
	}
	if reference == nil {
		if reference, err = g.attempt(ctx, s, baseline); err != nil {
			return row, err
		}
	}
	last := first
	if missOf(first, scenarios.MaxCrashes) == nil && !s.excused(first, reference) {
		if last, err = g.attempt(ctx, s, candidate); err != nil {
			return row, err
		}
	}
	shown := last
	if last.Passed {
		shown = first
	}
	row.Outcome, row.Finding = result.Unjudged, s.diagnose(shown)
	row.Baseline, row.Candidate = side(reference, headline(reference, shown)), side(shown, headline(shown, shown))
	switch {
	case last.Passed:
		row.Finding = "passed once and failed once, which a busy machine can cause. In the failed run the candidate " + row.Finding
	case neverBooted(last) && neverBooted(reference):
		row.Finding = "neither build got ready, although the baseline did at first, so the machine may be overloaded. The candidate " + row.Finding
	case s.excused(last, reference):
		row.Finding = "the baseline alone does no better, so set a threshold that it meets. The candidate " + row.Finding
	case !reference.Passed:
		row.Outcome, row.Finding = result.Failed, row.Finding+"; the baseline fails this stage too"
	default:
		row.Outcome = result.Failed
	}
	return row, nil
}

func neverBooted(r *record.Record) bool { return r.FabricName == "" }

// excused reports whether the baseline has every miss of a run, and at least half as badly.
func (s stage) excused(r, reference *record.Record) bool {
	if r.State != record.Complete || reference.State != record.Complete {
		return s.builds != candidateAlone && reference.State != record.Complete
	}
	for i, v := range r.Verdicts {
		same := reference.Verdicts[i]
		if v.Outcome == record.Failed && (!s.excuses(r.Scenario.Expectations[i].Measure) || same.Outcome != record.Failed || v.Figure > 2*same.Figure) {
			return false
		}
	}
	return true
}

// judgePaths holds the candidate to the baseline's mean, over the same pairs.
func (g *gate) judgePaths(ctx context.Context) error {
	reference, err := g.attempt(ctx, paths, baseline)
	if err != nil {
		return err
	}
	if !reference.Passed {
		observed := headline(reference, reference)
		g.report(result.Stage{Name: paths.name, Outcome: result.Unjudged, Baseline: side(reference, observed), Finding: "the baseline's paths could not be traced: " + observed})
		return nil
	}
	bounded := paths
	bounded.meanHops = min(math.Ceil(reference.Verdicts[0].Figure*float64(100+g.Thresholds.LongerPaths)*10)/1000, routing.MaxHops)
	return g.judge(ctx, bounded, reference)
}
