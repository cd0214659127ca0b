package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	reports "github.com/fabriclab/fabriclab/scenarios/report"
	"github.com/fabriclab/fabriclab/ui"
)

// announceReport tells the user where a report is. One that cannot be written does not change a verdict.
func announceReport(path string, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "fabriclab: warning: no report:", err)
		return
	}
	fmt.Fprintln(os.Stderr, "report:", path)
}

func (a *app) report() *cobra.Command {
	return &cobra.Command{
		Use: "report DIR", Short: "Write the HTML report of a stored run or validation again", Args: takes(1, 1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := reports.Again(args[0])
			if err != nil {
				return err
			}
			return show(a, map[string]string{"report": path}, func(w io.Writer) { fmt.Fprintln(w, path) })
		},
	}
}

func (a *app) ui() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use: "ui", Short: "Serve a live page of the fabric, on loopback", Args: takes(0, 0),
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, _ []string) error {
			server, err := ui.Listen(ctx, fabric, port)
			if err != nil {
				return err
			}
			if err := show(a, map[string]string{"url": server.URL()}, func(w io.Writer) { fmt.Fprintln(w, server.URL()) }); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Open this address in a browser. Ctrl-C ends the page and leaves the fabric running.")
			return server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the `port` to listen on (default: any that is free)")
	return cmd
}
