package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/registry"
	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/topo"
)

// bootFlags says how a fabric is to run.
type bootFlags struct {
	routing, daemon string
	rate            api.Rate
}

func (f *bootFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.routing, "routing", "", fmt.Sprint("one of ", routing.NamesFor(false), ", or on RapidIO ", routing.NamesFor(true), "; the first by default"))
	cmd.Flags().TextVar(&f.rate, "rate", f.rate, "shape every cable, both ways, to a `rate` such as 100mbit")
	cmd.Flags().StringVar(&f.daemon, "daemon", "", "run this instead of fabricd: a program's or profile's `path`, bird, or none")
	return cmd
}

func (a *app) up() *cobra.Command {
	f := &bootFlags{}
	cmd := &cobra.Command{
		Use: "up FABRIC", Short: "Boot a fabric and leave it running", Args: takes(1, 1), ValidArgs: topo.Families(),
		Example: "  fabriclab up ebsn                 # 2,048 servers\n  fabriclab up ebsn:n=4 --rate 1gbit",
		RunE: func(cmd *cobra.Command, args []string) error {
			family, err := openFabric(args[0])
			if err != nil {
				return err
			}
			began, bar := time.Now(), &progress{}
			fabric, err := emu.Boot(cmd.Context(), family, emu.Name(cmp.Or(a.name, usualName(family))), emu.Routing(routing.Name(f.routing)),
				emu.Rate(f.rate), emu.Daemon(f.daemon), emu.Detached(), emu.OnProgress(bar.report))
			if bar.clear(); err != nil {
				return err
			}
			status, err := fabric.Status(context.WithoutCancel(cmd.Context()))
			if err != nil {
				return err
			}
			return show(a, status, func(w io.Writer) {
				fmt.Fprintf(w, "%s is up after %.1f s: %s, %d daemons\n", status.Name, time.Since(began).Seconds(), describeSize(status), status.Daemons)
			})
		},
	}
	return f.addTo(cmd)
}

// usualName is a spec's family, or a file's name if that will do for a fabric.
func usualName(family topo.Family) string {
	name, _, _ := strings.Cut(family.String(), ":")
	name, _, _ = strings.Cut(filepath.Base(name), ".")
	if registry.CheckName(name) != nil {
		return "fabric"
	}
	return name
}

func describeSize(status emu.Status) string {
	return fmt.Sprintf("%s, %d servers, %d switches, %d cables", status.Fabric, status.Servers, status.Switches, status.Cables)
}

func (a *app) down() *cobra.Command {
	return &cobra.Command{
		Use: "down", Short: "Remove a fabric and all that runs in it", Args: takes(0, 0),
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, _ []string) error {
			if err := fabric.Down(ctx); err != nil {
				return err
			}
			return show(a, map[string]string{"name": fabric.Name()}, func(w io.Writer) { fmt.Fprintln(w, fabric.Name(), "is down") })
		}),
	}
}

func (a *app) ls() *cobra.Command {
	return &cobra.Command{
		Use: "ls", Short: "List the running fabrics", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			fabrics, err := emu.List()
			if err != nil {
				return err
			}
			statuses := []emu.Status{}
			for _, fabric := range fabrics {
				// A supervisor that does not answer is listed all the same, so that it can be taken down.
				ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
				status, err := fabric.Status(ctx)
				if cancel(); !errors.Is(err, emu.ErrNotRunning) {
					statuses = append(statuses, status)
				}
			}
			return show(a, statuses, func(w io.Writer) {
				fmt.Fprintln(w, "NAME\tFABRIC\tSERVERS\tROUTING\tPID\tSTATE")
				for _, s := range statuses {
					fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%d\t%s\n", s.Name, s.Fabric, s.Servers, s.Routing, s.PID, describeState(s))
				}
			})
		},
	}
}

func describeState(status emu.Status) string {
	switch {
	case status.Ready:
		return "up " + time.Since(status.Started).Round(time.Second).String()
	case status.Started.IsZero():
		return "not answering"
	}
	return "booting"
}
