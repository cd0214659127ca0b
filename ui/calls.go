package ui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/picture"
	"github.com/fabriclab/fabriclab/scenarios"
)

// answer writes a call's result as JSON, or its error as plain text.
func answer[Result any](call func(*http.Request) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch result, err := call(r); {
		case errors.Is(err, emu.ErrNotRunning):
			http.Error(w, err.Error(), http.StatusGone)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // the browser has gone
		}
	}
}

// overview is what the page asks for each second.
type overview struct {
	Status api.Status    `json:"status"`
	Looks  picture.Looks `json:"looks"`
	// Traffic adds up both directions of all cables.
	Traffic string `json:"traffic"`
}

func (s *Server) overview(r *http.Request) (overview, error) {
	rates, ratesErr := s.meter.rates(r.Context())
	status, statusErr := s.fabric.Status(r.Context())
	if err := cmp.Or(ratesErr, statusErr); err != nil {
		return overview{}, err
	}
	var total uint64
	for _, rate := range rates {
		total += rate[0] + rate[1]
	}
	looks := s.picture.Looks(picture.State{Faults: status.Faults, Impaired: status.Impaired, Load: rates})
	return overview{status, looks, picture.Speed(float64(total))}, nil
}

func (s *Server) routes(r *http.Request) ([]api.Route, error) {
	return s.fabric.Routes(r.Context(), r.FormValue("name"))
}

func (s *Server) trace(r *http.Request) (api.Trace, error) {
	return s.fabric.Trace(r.Context(), r.FormValue("from"), r.FormValue("to"))
}

// change builds the change itself, so that a request can never name a program for an upgrade.
func (s *Server) change(r *http.Request) (api.Event, error) {
	action := api.Action(r.FormValue("action"))
	if action != api.Fail && action != api.Restore {
		return api.Event{}, fmt.Errorf("the page can %s and %s, not %q", api.Fail, api.Restore, action)
	}
	target, err := api.ParseTarget(r.FormValue("target"))
	if err != nil {
		return api.Event{}, err
	}
	silent := action == api.Fail && r.FormValue("silent") == "true"
	return s.fabric.Apply(r.Context(), api.Change{Action: action, Targets: []api.Target{target}, Silent: silent})
}

func (s *Server) scenario(r *http.Request) (string, error) {
	status, statusErr := s.fabric.Status(r.Context())
	history, historyErr := s.fabric.History(r.Context())
	if err := cmp.Or(statusErr, historyErr); err != nil {
		return "", err
	}
	text, err := scenarios.Overrides{Wiring: s.wiring}.FromHistory(status, history)
	return string(text), err
}
