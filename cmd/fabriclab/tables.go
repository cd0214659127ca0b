package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/internal/choices"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/routing/tables"
	"github.com/fabriclab/fabriclab/routing/tables/tablefile"
	"github.com/fabriclab/fabriclab/topo"
)

var tableWriters = map[string]func(io.Writer, *tables.Tables) error{"csv": tablefile.WriteCSV, "json": tablefile.WriteJSON}

type tablesFlags struct{ routing, traffic, format, check string }

func (a *app) tables() *cobra.Command {
	f := &tablesFlags{}
	cmd := &cobra.Command{
		Use: "tables FABRIC", Short: "Write a RapidIO fabric's route tables, or check your own for deadlock",
		Args: takes(1, 1), ValidArgs: topo.Families(),
		Example: "  fabriclab tables srio:switches=15,nodes=4 > tables.csv\n" +
			"  fabriclab tables srio:switches=15,nodes=4 --check tables.csv\n" +
			"  fabriclab tables oft --routing balanced --traffic traffic.csv --format json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("check") && (f.routing != "" || f.format != "") {
				return errors.New("--check judges the file's own tables, so it takes no --routing or --format")
			}
			wiring, err := openSwitchCentric(args[0])
			if err != nil {
				return err
			}
			var traffic tables.Traffic
			if cmd.Flags().Changed("traffic") {
				if traffic, err = readAbout(wiring, f.traffic, tablefile.ReadTraffic); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("check") {
				return checkTables(a, wiring, traffic, f.check)
			}
			return f.export(cmd.Context(), a, wiring, traffic)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.routing, "routing", "", fmt.Sprint("a `name` from ", routing.NamesFor(true), "; the first by default"))
	flags.StringVar(&f.traffic, "traffic", "", "a CSV `file` of from,to,load, in place of all-to-all traffic")
	flags.StringVar(&f.format, "format", "", "the `format` to write: csv (the default) or json")
	flags.StringVar(&f.check, "check", "", "judge the tables in a CSV or JSON `file`, or - for standard input")
	return cmd
}

func openSwitchCentric(fabric string) (*topo.Topology, error) {
	family, err := openFabric(fabric)
	if err != nil {
		return nil, err
	}
	wiring, err := topo.Wire(family)
	if err == nil && !wiring.SwitchCentric {
		return nil, fmt.Errorf("%s is server-centric, so its switches have no route tables: try srio, oft or fattree", wiring)
	}
	return wiring, err
}

// readAbout reads a file, or standard input, that speaks of a wiring.
func readAbout[Content any](wiring *topo.Topology, path string, read func(string, io.Reader, *topo.Topology) (Content, error)) (content Content, err error) {
	if path == "-" {
		return read("standard input", os.Stdin, wiring)
	}
	file, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer file.Close()
	return read(path, file, wiring)
}

func (f *tablesFlags) export(ctx context.Context, a *app, wiring *topo.Topology, traffic tables.Traffic) error {
	format := cmp.Or(strings.ToLower(f.format), when(a.json, "json"), "csv")
	write, known := tableWriters[format]
	if !known {
		return choices.Unknown("format", f.format, slices.Sorted(maps.Keys(tableWriters)))
	}
	if a.json && format != "json" {
		return fmt.Errorf("choose --json or --format %s, not both", format)
	}
	name, err := routing.Choose(routing.Name(f.routing), wiring)
	if err != nil {
		return err
	}
	computed, err := tables.Compute(ctx, name, wiring, tables.WithTraffic(traffic))
	if err != nil {
		return err
	}
	if traffic != nil && (name == routing.DFS || name == routing.MinHop) {
		fmt.Fprintf(os.Stderr, "fabriclab: note: %s takes no account of traffic\n", name)
	}
	if cycle := computed.Deadlock(); cycle != nil {
		fmt.Fprintf(os.Stderr, "fabriclab: note: these tables can deadlock on lossless hardware, as acyclic's cannot: %s\n", cycle.Describe(wiring))
	}
	return write(os.Stdout, computed)
}

// tablesVerdict is what --check finds.
type tablesVerdict struct {
	Passed       bool    `json:"passed"`
	DeadlockFree bool    `json:"deadlock_free"`
	Cycle        string  `json:"cycle,omitempty"`
	Pairs        int     `json:"pairs"`
	Lost         int     `json:"lost"`
	FirstLost    string  `json:"first_lost,omitempty"`
	MeanHops     float64 `json:"mean_hops"`
	MeanLinkLoad float64 `json:"mean_link_load"`
	MaxLinkLoad  float64 `json:"max_link_load"`
}

func checkTables(a *app, wiring *topo.Topology, traffic tables.Traffic, path string) error {
	read, err := readAbout(wiring, path, tablefile.Read)
	if err != nil {
		return err
	}
	load, cycle := read.Load(traffic), read.Deadlock()
	lost, from, to := read.Gaps()
	v := tablesVerdict{
		Passed: cycle == nil && lost == 0, DeadlockFree: cycle == nil, Cycle: cycle.Describe(wiring), Pairs: load.Pairs() + lost, Lost: lost,
		MeanHops: load.MeanHops(), MeanLinkLoad: load.Mean(), MaxLinkLoad: load.Highest(),
	}
	if lost > 0 {
		v.FirstLost = describeLoss(read, from, to)
	}
	err = show(a, v, func(w io.Writer) {
		fmt.Fprintf(w, "deadlock\t%s\n", cmp.Or(when(!v.DeadlockFree, "POSSIBLE: "+v.Cycle), "impossible"))
		fmt.Fprintf(w, "delivered\t%d of %d pairs\n%s", v.Pairs-v.Lost, v.Pairs, when(lost > 0, "LOST\t"+v.FirstLost+"\n"))
		fmt.Fprintf(w, "mean hops\t%.3f\nlink load\tmean %.7g, highest %.7g\n", v.MeanHops, v.MeanLinkLoad, v.MaxLinkLoad)
	})
	if err == nil && !v.Passed {
		return exitCheckFailed
	}
	return err
}

func describeLoss(t *tables.Tables, from, to int) string {
	wiring := t.Wiring()
	path, _ := t.Path(from, to)
	last := wiring.Peer(path[len(path)-1]).Node
	fate := "which has no entry that leads to a cable"
	if wiring.Nodes[last].Kind == topo.Server {
		fate = "the wrong endpoint"
	} else if slices.ContainsFunc(path, func(p topo.Port) bool { return p.Node == last }) {
		fate = "again"
	}
	return fmt.Sprintf("to %s: %s → %s, %s", wiring.Nodes[to].Name, tables.DescribePorts(wiring, path), wiring.Nodes[last].Name, fate)
}
