package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

const (
	savedLead = time.Second
	// savedPause outlasts a dead daemon's grace and an idle link's detection, so a longer pause would change nothing.
	savedPause = 10 * time.Second
	// savedSample keeps the final check short on a large fabric.
	savedSample = 20_000
)

type savedFile struct {
	Version  int          `yaml:"version"`
	Fabric   string       `yaml:"fabric"`
	Routing  routing.Name `yaml:"routing"`
	Rate     api.Rate     `yaml:"rate,omitzero"`
	Duration string       `yaml:"duration"`
	Events   []savedEvent `yaml:"events"`
	Expect   []savedSweep `yaml:"expect"`
}

type savedEvent struct {
	At      string         `yaml:"at"`
	Fail    []api.Target   `yaml:"fail,omitempty,flow"`
	Restore []api.Target   `yaml:"restore,omitempty,flow"`
	Impair  []api.Target   `yaml:"impair,omitempty,flow"`
	Restart []api.Target   `yaml:"restart,omitempty,flow"`
	Upgrade []api.Target   `yaml:"upgrade,omitempty,flow"`
	Daemon  string         `yaml:"daemon,omitempty"`
	Silent  bool           `yaml:"silent,omitempty"`
	Rate    *api.Rate      `yaml:"rate,omitzero"`
	Loss    *api.Percent   `yaml:"loss,omitzero"`
	Delay   *time.Duration `yaml:"delay,omitzero"`
	Jitter  *time.Duration `yaml:"jitter,omitzero"`
	Seed    uint64         `yaml:"seed,omitempty"`
}

type savedSweep struct {
	Reachable Reach `yaml:"reachable"`
	Sample    int   `yaml:"sample,omitempty"`
}

// NeedsFile reports whether a scenario must name a wiring by a file, because no spec says all of it.
func NeedsFile(wiring *topo.Topology) bool {
	_, err := topo.Parse(wiring.Spec)
	return err != nil || len(wiring.Qualities) > 0
}

// FromHistory writes the changes made to a running fabric as the text of a scenario, which expects
// every connected pair to be reachable afterwards. With a Wiring, status.Fabric need not lead to one yet.
func (o Overrides) FromHistory(status api.Status, history []api.Event) ([]byte, error) {
	file := savedFile{Version: Version, Fabric: status.Fabric, Routing: status.Routing, Rate: status.Rate, Expect: []savedSweep{{Reachable: ReachConnected}}}
	if status.Servers*(status.Servers-1) > savedSample {
		file.Expect[0].Sample = savedSample
	}
	at := savedLead
	var previous time.Time
	for _, event := range history {
		if len(event.Targets) == 0 {
			continue
		}
		if !previous.IsZero() {
			at += min(max(event.Start.Sub(previous), 0), savedPause).Round(time.Millisecond)
		}
		previous = event.Start
		file.Events = append(file.Events, saveEvent(at, event.Change))
	}
	if len(file.Events) == 0 {
		return nil, errors.New("nothing to save: no part of this fabric has been failed, restored or impaired")
	}
	file.Duration = (at + savedPause).String()
	body, err := yaml.MarshalWithOptions(file, yaml.IndentSequence(true))
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "# Saved from a running fabric, with pauses cut to %s.\n%s", savedPause, body)
	if _, err := o.Read("history", bytes.NewReader(text)); err != nil {
		return nil, fmt.Errorf("this fabric's history does not fit in a scenario: %w", err)
	}
	return text, nil
}

func saveEvent(at time.Duration, change api.Change) savedEvent {
	saved := savedEvent{At: at.String()}
	switch change.Action {
	case api.Fail:
		saved.Fail, saved.Silent = change.Targets, change.Silent
	case api.Restore:
		saved.Restore = change.Targets
	case api.Restart:
		saved.Restart = change.Targets
	case api.Upgrade:
		saved.Upgrade, saved.Daemon = change.Targets, change.Daemon
	case api.Impair:
		a := change.Adjustment
		saved.Impair, saved.Seed = change.Targets, change.Seed
		saved.Rate, saved.Loss, saved.Delay, saved.Jitter = a.Rate, a.Loss, a.Delay, a.Jitter
	}
	return saved
}
