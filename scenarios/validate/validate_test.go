package validate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/scenarios"
	"github.com/fabriclab/fabriclab/scenarios/record"
	"github.com/fabriclab/fabriclab/scenarios/runner"
	"github.com/fabriclab/fabriclab/scenarios/validate/result"
	"github.com/fabriclab/fabriclab/topo"
)

// figures gives what a run, named as STAGE-BUILD, measures on its nth go. NaN is the usual figure.
type figures func(run string, nth int, measure scenarios.Measure) float64

var usual = map[scenarios.Measure]float64{
	scenarios.MinThroughput: 10e9, scenarios.MaxOutage: 5e6, scenarios.MaxMemory: 1e6, scenarios.MaxCPU: 0.01, scenarios.MaxMeanHops: 4,
}

func meets(e scenarios.Expectation, figure float64) bool {
	if e.Measure == scenarios.MinThroughput {
		return figure >= float64(e.Throughput)
	}
	return figure <= float64(e.Outage)+float64(e.Loss)+float64(e.Memory)+float64(e.CPU)+e.MeanHops
}

// bench stands in for the runner, and keeps the runs' names in order.
type bench struct {
	figures figures
	mutex   sync.Mutex
	runs    []string
}

func (b *bench) play(_ context.Context, s *scenarios.Scenario, o runner.Options) (*record.Record, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	nth := strings.Count(" "+strings.Join(b.runs, " "), " "+s.Name)
	b.runs = append(b.runs, s.Name)
	r := &record.Record{Scenario: s, Started: time.Now(), FabricName: "fake", Dir: filepath.Join(o.Out, s.Name)}
	for _, e := range s.Expectations {
		v := record.Verdict{Expectation: e.String(), Outcome: record.Failed, Figure: b.figures(s.Name, nth, e.Measure)}
		if math.IsNaN(v.Figure) {
			v.Figure = usual[e.Measure]
		}
		if meets(e, v.Figure) {
			v.Outcome = record.Passed
		}
		r.Verdicts = append(r.Verdicts, v)
	}
	r.Conclude(record.Complete)
	return r, nil
}

func optionsOn(t *testing.T, spec string) Options {
	t.Helper()
	o := Defaults()
	wiring, err := topo.Build(spec)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	o.Baseline, o.Candidate, o.Wiring, o.Out = os.Args[0], os.Args[0], wiring, t.TempDir()
	return o
}

func judged(t *testing.T, o Options, f figures) (*result.Validation, []string) {
	t.Helper()
	b := &bench{figures: f}
	g, err := newGate(o, b.play)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	v, err := g.run(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return v, b.runs
}

// only changes one measure in the runs whose names start so.
func only(prefix string, measure scenarios.Measure, figure func(run string, nth int) float64) figures {
	return func(run string, nth int, asked scenarios.Measure) float64 {
		if asked != measure || !strings.HasPrefix(run, prefix) {
			return math.NaN()
		}
		return figure(run, nth)
	}
}

func each(base, cand float64) func(string, int) float64 {
	return func(run string, _ int) float64 {
		if strings.HasSuffix(run, string(baseline)) {
			return base
		}
		return cand
	}
}

func TestEveryStageCanBeWrittenForEveryKindOfFabric(t *testing.T) {
	for _, spec := range []string{"ebsn:n=2", "ebsn", "bcube:n=2,k=0", "bsn:factor=ring,n=4", "dcell:n=4,k=1", "srio-example", "fattree:k=4"} {
		v, _ := judged(t, optionsOn(t, spec), only("", "", nil))
		NewWithT(t).Expect(v.Passed).To(BeTrue(), spec)
		NewWithT(t).Expect(len(v.With(result.Passed))).To(BeNumerically(">=", 14), spec)
	}
}

func TestWhatEachKindOfMissComesTo(t *testing.T) {
	once := func(figure float64) func(string, int) float64 {
		return func(run string, nth int) float64 {
			if nth == 0 {
				return each(math.NaN(), figure)(run, nth)
			}
			return math.NaN()
		}
	}
	for _, c := range []struct {
		stage   string
		figures figures
		outcome result.Outcome
		finding string
	}{
		{"flapping", only("flapping", scenarios.MaxOutage, once(3e9)), result.Unjudged, "passed once and failed once"},
		{"flapping", only("flapping", scenarios.MaxOutage, each(5e6, 3e9)), result.Failed, "does not ride out"},
		{"flapping", only("flapping", scenarios.MaxOutage, each(3e9, 3e9)), result.Failed, "the baseline fails this stage too"},
		{"soak", only("soak", scenarios.MaxCrashes, once(1)), result.Failed, "crashes"},
		{"soak", only("soak", scenarios.MaxMemoryGrowth, each(2e6, 3e6)), result.Unjudged, "the baseline alone does no better"},
		{"soak", only("soak", scenarios.MaxMemoryGrowth, each(2e6, 5e6)), result.Failed, "leaks memory"},
		{"upgrade", only("upgrade", scenarios.MaxLoss, each(0, 0.01)), result.Failed, "loses packets in a rolling upgrade"},
		{"upgrade", only("upgrade", scenarios.MaxLoss, each(9, 10)), result.Unjudged, "the baseline alone does no better"},
		{"paths", only("paths", scenarios.MaxMeanHops, each(4, 4.04)), result.Passed, ""},
		{"paths", only("paths", scenarios.MaxMeanHops, each(4, 4.05)), result.Failed, "takes longer paths"},
		{"throughput", only("t", scenarios.MinThroughput, each(10e9, 9e9)), result.Passed, ""},
		{"throughput", only("t", scenarios.MinThroughput, each(10e9, 7e9)), result.Failed, "is 30% slower (7000 Mb/s against 10000 Mb/s)"},
		{"throughput", only("t", scenarios.MinThroughput, each(10e9, 0)), result.Failed, "is 100% slower"},
		{"throughput", only("trial", scenarios.MinThroughput, each(10e9, 7e9)), result.Unjudged, "cannot tell"},
		{"outage", only("", scenarios.MaxOutage, each(2e6, 5e6)), result.Passed, ""},
		{"outage", only("", scenarios.MaxOutage, each(600e6, 1200e6)), result.Failed, "longer to re-route (1.2s against 600ms)"},
		{"memory", only("", scenarios.MaxMemory, each(1e6, 2e6)), result.Failed, "more memory"},
		{"idle-cpu", only("", scenarios.MaxCPU, each(0.01, 0.1)), result.Failed, "more CPU when idle"},
	} {
		t.Run(c.stage+" "+c.finding, func(t *testing.T) {
			g, o := NewWithT(t), optionsOn(t, "ebsn:n=2")
			v, _ := judged(t, o, c.figures)
			g.Expect(v.Stages).To(ContainElement(And(HaveField("Name", c.stage), HaveField("Outcome", c.outcome), HaveField("Finding", ContainSubstring(c.finding)))))
			g.Expect(v.Passed).To(Equal(c.outcome != result.Failed))
			o.Strict = true
			v, _ = judged(t, o, c.figures)
			g.Expect(v.Passed).To(Equal(c.outcome == result.Passed))
			g.Expect(result.Open(v.Dir)).To(Equal(v))
		})
	}
}

func TestABootThatFailsIsBlamedOnTheCandidateOnlyIfTheBaselineBoots(t *testing.T) {
	for stalled, outcome := range map[string]result.Outcome{"soak-": result.Unjudged, "soak-candidate": result.Failed} {
		g, sound := NewWithT(t), &bench{figures: only("", "", nil)}
		gate, err := newGate(optionsOn(t, "ebsn:n=2"), func(ctx context.Context, s *scenarios.Scenario, o runner.Options) (*record.Record, error) {
			if strings.HasPrefix(s.Name, stalled) {
				return &record.Record{Scenario: s, Summary: record.Summary{State: record.Aborted, Verdicts: make([]record.Verdict, len(s.Expectations))}}, api.ErrFailed
			}
			return sound.play(ctx, s, o)
		})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(gate.run(t.Context())).To(HaveField("Stages", ContainElement(And(HaveField("Name", "soak"), HaveField("Outcome", outcome)))))
	}
}

func TestTheBuildsTakeTurnsToGoFirst(t *testing.T) {
	o := optionsOn(t, "ebsn:n=2")
	o.Only = []string{"memory"}
	_, runs := judged(t, o, only("", "", nil))
	const b, c = "trial-baseline", "trial-candidate"
	NewWithT(t).Expect(runs[2:]).To(Equal([]string{b, c, c, b, b, c, c, b}))
}

func TestNoiseRarelyFailsAndSlownessIsCaughtThroughIt(t *testing.T) {
	o, random := optionsOn(t, "bcube:n=2,k=0"), rand.New(rand.NewPCG(1, 2))
	o.Only = []string{"throughput"}
	failures := func(speed, noise float64) (failed int) {
		for range 100 {
			v, _ := judged(t, o, only("t", scenarios.MinThroughput, func(run string, nth int) float64 {
				return each(10e9, 10e9*speed)(run, nth) * math.Exp(noise*random.NormFloat64())
			}))
			failed += len(v.With(result.Failed))
		}
		return failed
	}
	NewWithT(t).Expect(failures(1, 0.3)).To(BeZero())
	NewWithT(t).Expect(failures(0.7, 0.07)).To(BeNumerically(">=", 95))
}

func TestIntervalIsStudents(t *testing.T) {
	// The logarithms have mean 0 and a standard error of 1/√3; t(0.995, 3) is 5.8409.
	change := measure{limit: func(Thresholds) api.Percent { return 0 }}.change([]float64{1, 1, 1, 1}, []float64{math.E, 1 / math.E, math.E, 1 / math.E}, Thresholds{})
	NewWithT(t).Expect(math.Log(change.High)).To(BeNumerically("~", 5.8409/math.Sqrt(3), 1e-3))
	NewWithT(t).Expect(change.Low * change.High).To(BeNumerically("~", 1, 1e-9))
}

func TestAValidationThatIsCutShortDoesNotPass(t *testing.T) {
	g, broken := NewWithT(t), errors.New("out of namespaces")
	gate, err := newGate(optionsOn(t, "ebsn:n=2"), func(context.Context, *scenarios.Scenario, runner.Options) (*record.Record, error) { return nil, broken })
	g.Expect(err).NotTo(HaveOccurred())
	v, err := gate.run(t.Context())
	g.Expect(err).To(MatchError(broken))
	g.Expect(result.Open(v.Dir)).To(And(HaveField("Passed", false), HaveField("Verdict()", "No verdict: out of namespaces")))
	g.Expect(os.ReadFile(filepath.Join(v.Dir, result.JUnitFile))).To(ContainSubstring(`failures="1"`))
}
