package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/doctor"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

func (a *app) doctor() *cobra.Command {
	f := &bootFlags{}
	return f.addTo(&cobra.Command{
		Use: "doctor [FABRIC]", Short: "Say what this machine lacks to run a fabric, and how to mend it", Args: takes(0, 1), ValidArgs: topo.Families(),
		RunE: func(_ *cobra.Command, args []string) error {
			family, err := openFabric(append(args, "ebsn")[0])
			if err != nil {
				return err
			}
			name, err := routing.ParseName(f.routing)
			if err != nil {
				return err
			}
			findings, fit := doctor.Examine(doctor.Job{Family: family, Daemons: f.daemon != emu.NoDaemon, Shaped: f.rate != 0, Routing: name}), true
			for _, finding := range findings {
				fit = fit && (finding.OK || finding.Optional)
			}
			err = show(a, findings, func(w io.Writer) {
				for _, found := range findings {
					fmt.Fprintf(w, "%s\t%s\t%s\n", when(found.OK, "ok")+when(!found.OK, "MISSING"), found.Check, found.Detail)
				}
			})
			if err == nil && !fit {
				return exitWrongCall
			}
			return err
		},
	})
}
