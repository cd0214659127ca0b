package main

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/internal/choices"
	"github.com/fabriclab/fabriclab/picture"
	"github.com/fabriclab/fabriclab/topo"
	"github.com/fabriclab/fabriclab/topo/formats"
)

var wiringWriters = map[string]func(io.Writer, *topo.Topology) error{
	"yaml":  formats.WriteYAML,
	"dot":   formats.WriteDOT,
	"ibsim": formats.WriteIBSim,
	"svg":   picture.SVG,
}

func (a *app) topo() *cobra.Command {
	var format string
	names := slices.Sorted(maps.Keys(wiringWriters))
	cmd := &cobra.Command{
		Use:   "topo FABRIC",
		Short: "Write a fabric's wiring",
		Long: "Write a fabric's wiring to standard output. FABRIC is a spec of one of the families " + strings.Join(topo.Families(), ", ") +
			",\nor a file: fabriclab's YAML, DOT, GraphML, containerlab, ibsim or ibnetdiscover.",
		Example: "  fabriclab topo bcube:n=4,k=1 > mine.yaml\n  fabriclab topo lab.clab.yml --format dot",
		Args:    takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			write, known := wiringWriters[strings.ToLower(format)]
			if !known {
				return choices.Unknown("format", format, names)
			}
			if a.json {
				return errors.New("topo writes no JSON: choose a --format from " + strings.Join(names, ", "))
			}
			family, err := openFabric(args[0])
			if err != nil {
				return err
			}
			wiring, err := topo.Wire(family)
			if err != nil {
				return err
			}
			return write(os.Stdout, wiring)
		},
	}
	cmd.Flags().StringVar(&format, "format", "yaml", "one of "+strings.Join(names, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
