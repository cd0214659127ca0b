package scenarios_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/scenarios"
)

func TestSavedHistoryReadsBackAsTheSameChanges(t *testing.T) {
	g := NewWithT(t)
	cable := []api.Target{emu.Link("s0-0-0", "sw0-0")}
	changes := []api.Change{
		{Action: api.Fail, Targets: []api.Target{emu.Server("s0-0-1"), emu.NIC("s1-0-0", "eth1")}, Silent: true},
		{Action: api.Impair, Targets: cable, Seed: 9, Adjustment: api.Adjustment{Loss: new(api.Percent(1.5)), Delay: new(1500 * time.Microsecond)}},
		{Action: api.Impair, Targets: cable, Adjustment: api.Adjustment{Rate: new(api.Rate(0)), Loss: new(api.Percent(0)), Jitter: new(time.Duration(0))}},
		{Action: api.Restart, Targets: []api.Target{emu.DaemonOf("s0-0-0")}},
		{Action: api.Upgrade, Targets: []api.Target{emu.DaemonOf("s0-0-0")}, Daemon: "/opt/next build"},
		{Action: api.Restore, Targets: []api.Target{emu.All()}},
	}
	typed := []time.Duration{0, 250 * time.Millisecond, time.Second, time.Hour, time.Hour, time.Hour + time.Second}
	saved := []time.Duration{time.Second, 1250 * time.Millisecond, 2 * time.Second, 12 * time.Second, 12 * time.Second, 13 * time.Second}
	var history []api.Event
	var want []scenarios.Event
	for i, change := range changes {
		history = append(history, api.Event{Change: change, Start: time.Unix(1e9, 0).Add(typed[i])})
		want = append(want, scenarios.Event{At: saved[i], Change: change})
	}
	status := api.Status{Config: api.Config{Fabric: "ebsn:n=2", Routing: routing.Multipath, Rate: emu.Gbit}}
	text, err := scenarios.Overrides{}.FromHistory(status, history)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate(t, string(text))).To(Succeed())
	g.Expect(mustRead(t, string(text))).To(And(HaveField("Events", want), HaveField("Rate", emu.Gbit), HaveField("Routing", routing.Multipath)))

	g.Expect(scenarios.Overrides{}.FromHistory(status, nil)).Error().To(MatchError(ContainSubstring("nothing to save")))
}
