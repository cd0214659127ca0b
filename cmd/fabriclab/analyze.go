package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/analysis"
	"github.com/fabriclab/fabriclab/analysis/chart"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// The most seeds and steps of a sweep, which keep a slip of the finger from filling the memory.
const mostRuns, mostSteps = 1000, 200

type analyzeFlags struct {
	routings, servers, switches, parts []string
	seed, runs                         uint64
	rate                               api.Rate
	csv, svg, loads                    string
}

func (a *app) analyze() *cobra.Command {
	f := &analyzeFlags{}
	cmd := &cobra.Command{
		Use: "analyze FABRIC...", Short: "Predict hops, link loads and throughput under all-to-all traffic",
		Args: takes(1, -1), ValidArgs: topo.Families(),
		Example: "  fabriclab analyze ebsn --routing balanced --fail-servers 10% --seed 1\n" +
			"  fabriclab analyze ebsn bcube oft\n  fabriclab analyze srio:switches=15 --routing all\n" +
			"  fabriclab analyze ebsn:n=4 --routing ebrouting,balanced --fail-switches 0%:20%:4% --runs 3 --svg abt.svg",
		RunE: func(cmd *cobra.Command, fabrics []string) error {
			if len(slices.DeleteFunc([]string{f.csv, f.svg, f.loads, when(a.json, "-")}, func(path string) bool { return path != "-" })) > 1 {
				return errors.New("only one of --csv, --svg, --loads and --json can have standard output")
			}
			study, err := f.study(fabrics)
			if err != nil {
				return err
			}
			bar := &progress{}
			results, err := study.Run(cmd.Context(), bar.report)
			if bar.clear(); err != nil {
				return err
			}
			return f.write(a, study, results)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.routings, "routing", nil, fmt.Sprint("`names` from ", routing.Names(), ", or all; each fabric's default if none"))
	flags.StringSliceVar(&f.servers, "fail-servers", nil, "`shares` of the servers to fail: 10%, a list, or FROM:TO:STEP")
	flags.StringSliceVar(&f.switches, "fail-switches", nil, "`shares` of the switches to fail, likewise")
	flags.StringArrayVar(&f.parts, "fail", nil, "fail a `target` too, such as \"switch sw0-0\"; may be repeated")
	flags.Uint64Var(&f.seed, "seed", 0, "chooses the parts of a share, as for fail")
	flags.Uint64Var(&f.runs, "runs", 1, "try so many seeds, from --seed on")
	flags.TextVar(&f.rate, "rate", api.Gbit, "the `rate` of cables that the wiring gives none")
	flags.StringVar(&f.csv, "csv", "", "write a row for each result to a `file`, or - for standard output")
	flags.StringVar(&f.svg, "svg", "", "write plots to a `file`, or -")
	flags.StringVar(&f.loads, "loads", "", "write one result's load on every link to a `file` as CSV, or -")
	return cmd
}

func (f *analyzeFlags) study(fabrics []string) (study analysis.Study, err error) {
	study.Rate = f.rate
	if f.runs < 1 || f.runs > mostRuns {
		return study, fmt.Errorf("--runs must be from 1 to %d", mostRuns)
	}
	for run := range f.runs {
		study.Seeds = append(study.Seeds, f.seed+run)
	}
	for _, text := range f.routings {
		if text = strings.TrimSpace(text); strings.EqualFold(text, "all") {
			study.AllRoutings = true
			continue
		}
		name, err := routing.ParseName(text)
		if err != nil {
			return study, err
		}
		study.Routings = append(study.Routings, name)
	}
	for _, text := range f.parts {
		part, err := api.ParseTarget(text)
		if err != nil {
			return study, err
		}
		study.Parts = append(study.Parts, part)
	}
	if study.Servers, err = parseShares(f.servers); err != nil {
		return study, fmt.Errorf("--fail-servers: %w", err)
	}
	if study.Switches, err = parseShares(f.switches); err != nil {
		return study, fmt.Errorf("--fail-switches: %w", err)
	}
	for _, fabric := range fabrics {
		family, err := openFabric(fabric)
		if err != nil {
			return study, err
		}
		wiring, err := topo.Wire(family)
		if err != nil {
			return study, err
		}
		study.Wirings = append(study.Wirings, wiring)
	}
	cases, err := study.Cases()
	if len(cases) > 1 && f.loads != "" {
		return study, errors.New("--loads needs one fabric, one routing and one set of failures")
	}
	return study, err
}

// parseShares reads shares, and ranges of them such as 0%:20%:4%.
func parseShares(texts []string) (shares []api.Percent, err error) {
	for _, text := range texts {
		var given []api.Percent
		for word := range strings.SplitSeq(text, ":") {
			share, err := api.ParsePercent(word)
			if err != nil {
				return nil, err
			}
			given = append(given, share)
		}
		if len(given) == 1 {
			shares = append(shares, given...)
			continue
		}
		if len(given) != 3 || given[0] > given[1] || given[2] < 1e-6 || (given[1]-given[0])/given[2] > mostSteps {
			return nil, fmt.Errorf("bad range %q: write FROM:TO:STEP, such as 0%%:20%%:4%%, with at most %d steps", text, mostSteps)
		}
		// Rounding makes three steps of 0.1% the same share as 0.3% typed.
		for share := given[0]; share <= given[1]; share = api.Percent(math.Round(float64(share+given[2])*1e9) / 1e9) {
			shares = append(shares, share)
		}
	}
	return shares, nil
}

func (f *analyzeFlags) write(a *app, study analysis.Study, results []*analysis.Result) error {
	outputTaken := false
	for _, output := range []struct {
		path  string
		write func(io.Writer) error
	}{
		{f.csv, func(w io.Writer) error { return analysis.WriteCSV(w, results) }},
		{f.svg, func(w io.Writer) error { return chart.WriteSVG(w, analysis.Charts(results)...) }},
		{f.loads, func(w io.Writer) error { return results[0].WriteLoads(w, study.Wirings[0]) }},
	} {
		if output.path == "" {
			continue
		}
		var content bytes.Buffer
		err := output.write(&content)
		if err == nil && output.path == "-" {
			outputTaken = true
			_, err = content.WriteTo(os.Stdout)
		} else if err == nil {
			err = os.WriteFile(output.path, content.Bytes(), 0o666)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case outputTaken:
		return nil
	case len(results) == 1:
		return show(a, results[0], func(w io.Writer) { describeAnalysis(w, results[0]) })
	}
	return show(a, results, func(w io.Writer) { compareAnalyses(w, results) })
}
