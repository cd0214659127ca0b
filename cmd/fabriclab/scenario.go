package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/scenarios"
	"github.com/fabriclab/fabriclab/scenarios/record"
	reports "github.com/fabriclab/fabriclab/scenarios/report"
	"github.com/fabriclab/fabriclab/scenarios/runner"
	"github.com/fabriclab/fabriclab/topo"
)

// runOutcome is one run, as --json shows it.
type runOutcome struct {
	Scenario string `json:"scenario"`
	Record   string `json:"record"`
	record.Summary
}

func outcomeOf(r *record.Record) runOutcome { return runOutcome{r.Scenario.Name, r.Dir, r.Summary} }

func runnerFlags(cmd *cobra.Command, options *runner.Options, usualDaemon string) {
	cmd.Flags().StringVar(&options.Out, "out", "runs", "the `directory` under which each run's record gets one of its own")
	cmd.Flags().StringVar(&options.Daemon, "daemon", "", "the `path` of a daemon to run instead of "+usualDaemon+", or none")
}

// announced tells the user what is about to run, and shows its boot.
func announced(scenario *scenarios.Scenario, options runner.Options) runner.Options {
	fmt.Fprintf(os.Stderr, "running %s on %s for %s\n", scenario.Name, scenario.Fabric, scenario.Duration)
	options.Boot = []emu.Option{emu.OnProgress((&progress{}).report)}
	return options
}

func exitUnless(passed bool) error {
	if passed {
		return nil
	}
	return exitCheckFailed
}

func (a *app) runScenarios() *cobra.Command {
	var options runner.Options
	var fabric, routingName string
	cmd := &cobra.Command{
		Use: "run SCENARIO...", Short: "Run built-in scenarios or files, each on a fabric of its own", Args: takes(1, -1),
		Example:           "  fabriclab run switch-loss\n  fabriclab run silent-cable --fabric oft\n  fabriclab run my.yaml partition --daemon ./candidate --out results",
		ValidArgsFunction: cobra.FixedCompletions(scenarios.Builtins(), cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			overrides, err := readOverrides(fabric, routingName)
			if err != nil {
				return err
			}
			all, err := loadScenarios(args, overrides)
			for _, scenario := range all {
				err = cmp.Or(err, runner.Admit(scenario, options))
			}
			if err != nil {
				return err
			}
			return a.runEach(cmd.Context(), all, options)
		},
	}
	runnerFlags(cmd, &options, "fabricd")
	cmd.Flags().StringVar(&fabric, "fabric", "", "override the scenarios' fabric with a spec or a wiring file")
	cmd.Flags().StringVar(&routingName, "routing", "", fmt.Sprint("override the scenarios' routing with one of ", routing.Names()))
	return cmd
}

func readOverrides(fabric, routingName string) (overrides scenarios.Overrides, err error) {
	if overrides.Routing, err = routing.ParseName(routingName); err != nil || fabric == "" {
		return overrides, err
	}
	family, err := openFabric(fabric)
	if err == nil {
		overrides.Wiring, err = topo.Wire(family)
	}
	return overrides, err
}

func loadScenarios(names []string, overrides scenarios.Overrides) ([]*scenarios.Scenario, error) {
	var all []*scenarios.Scenario
	for _, name := range names {
		scenario, err := overrides.Load(name)
		if err != nil {
			return nil, err
		}
		for _, note := range scenario.Notes {
			fmt.Fprintln(os.Stderr, "fabriclab: note:", note)
		}
		all = append(all, scenario)
	}
	return all, nil
}

func (a *app) runEach(ctx context.Context, all []*scenarios.Scenario, options runner.Options) error {
	result := struct {
		Passed bool         `json:"passed"`
		Runs   []runOutcome `json:"runs"`
	}{Passed: true, Runs: []runOutcome{}}
	var fatal error
	for _, scenario := range all {
		r, err := runner.Run(ctx, scenario, announced(scenario, options))
		result.Passed = result.Passed && err == nil && r.Passed
		if r != nil {
			if result.Runs = append(result.Runs, outcomeOf(r)); !a.json {
				fmt.Print(r.Report())
			}
			announceReport(reports.Run(r))
		}
		// A daemon that fails to boot one fabric has failed that scenario only.
		if err != nil && !errors.Is(err, emu.ErrFailed) {
			fatal = err
			break
		}
	}
	return cmp.Or(show(a, result, func(io.Writer) {}), fatal, exitUnless(result.Passed))
}

func (a *app) replay() *cobra.Command {
	var options runner.Options
	cmd := &cobra.Command{
		Use: "replay DIR", Short: "Run a recorded scenario again and show both outcomes", Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			recorded, err := record.Open(args[0])
			if err != nil {
				return err
			}
			replayed, err := runner.Replay(cmd.Context(), recorded, announced(recorded.Scenario, options))
			if replayed == nil {
				return err
			}
			defer announceReport(reports.Replay(recorded, replayed))
			result := struct {
				Passed   bool       `json:"passed"`
				Recorded runOutcome `json:"recorded"`
				Replayed runOutcome `json:"replayed"`
			}{replayed.Passed, outcomeOf(recorded), outcomeOf(replayed)}
			return cmp.Or(show(a, result, func(w io.Writer) { fmt.Fprint(w, record.Compare(recorded, replayed)) }), err, exitUnless(result.Passed))
		},
	}
	runnerFlags(cmd, &options, "the recorded one")
	return cmd
}

func (a *app) listScenarios() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use: "scenarios [SCENARIO]", Short: "List the built-in scenarios, or check and print one or a file", Args: takes(0, 1),
		ValidArgsFunction: cobra.FixedCompletions(scenarios.Builtins(), cobra.ShellCompDirectiveDefault),
		RunE: func(_ *cobra.Command, args []string) error {
			if schema {
				_, err := fmt.Print(scenarios.Schema)
				return err
			}
			names := args
			if len(args) == 0 {
				names = scenarios.Builtins()
			}
			all, err := loadScenarios(names, scenarios.Overrides{})
			if err != nil {
				return err
			}
			if len(args) == 1 {
				// Past the column writer, which would turn the file's tabs into spaces.
				return show(a, all[0], func(io.Writer) { fmt.Print(all[0].Source) })
			}
			return show(a, all, func(w io.Writer) {
				for _, s := range all {
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", s.Name, s.Fabric, s.Duration, s.Description)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of scenario files")
	return cmd
}
