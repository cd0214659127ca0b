package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
	"github.com/fabriclab/fabriclab/internal/version"
	"github.com/fabriclab/fabriclab/topo"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use: "status [NODE]", Short: "Describe the fabric, or one node's ports and daemon", Args: takes(0, 1), ValidArgsFunction: a.completeNodes(1),
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, args []string) error {
			if len(args) == 1 {
				node, err := fabric.Node(ctx, args[0])
				if err != nil {
					return err
				}
				return show(a, node, func(w io.Writer) { describeNode(w, node) })
			}
			status, err := fabric.Status(ctx)
			if err != nil {
				return err
			}
			return show(a, status, func(w io.Writer) { describeFabric(w, status) })
		}),
	}
}

func describeFabric(w io.Writer, s emu.Status) {
	fmt.Fprintf(w, "name\t%s (supervisor %d, %s)\nfabric\t%s\nrouting\t%s\nrate\t%s\n", s.Name, s.PID, describeState(s), describeSize(s), s.Routing, s.Rate)
	fmt.Fprintf(w, "daemons\t%d running%s; booted with %s\n", s.Daemons, when(s.DaemonVersion != "", ", version "+s.DaemonVersion), s.Daemon)
	const shown = 20
	for _, fault := range s.Faults[:min(len(s.Faults), shown)] {
		fmt.Fprintf(w, "failed\t%s%s\n", fault.Target, when(fault.Silent, " (silently)"))
	}
	if len(s.Faults) > shown {
		fmt.Fprintf(w, "failed\t%d more, which --json lists\n", len(s.Faults)-shown)
	}
	for _, cable := range s.Impaired {
		fmt.Fprintf(w, "impaired\t%s: %s\n", cable.Link, cable.Impairment)
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func describeNode(w io.Writer, node api.NodeStatus) {
	fmt.Fprintf(w, "%s %s%s\n\nPORT\tCABLED TO\tCARRIER\tFRAMES OUT\tFRAMES IN\n", node.Kind, node.Name, when(node.Address.IsValid(), " at "+node.Address.String()))
	for _, port := range node.Ports {
		fmt.Fprintf(w, "%s\t%s\t%t\t%d\t%d\n", port.Name, port.Peer, port.Carrier, port.TxPackets, port.RxPackets)
	}
	if node.Daemon == nil {
		fmt.Fprint(w, when(node.Kind == topo.Server, "\nno daemon answers\n"), when(node.Counters != nil, "\n"))
		describeCounters(w, node.Counters)
		return
	}
	fmt.Fprint(w, when(len(node.Daemon.Neighbours) > 0, "\nNEIGHBOUR\tNIC\tSTATE\n"))
	for _, neighbour := range node.Daemon.Neighbours {
		fmt.Fprintf(w, "%s\t%s\t%s\n", neighbour.Name, neighbour.NIC, neighbour.State)
	}
	fmt.Fprintf(w, "\ndaemon\t%s\nMTU\t%d\n", node.Daemon.Version, node.Daemon.MTU)
	fmt.Fprint(w, when(node.Daemon.Planner != "", "routes\tplanned by "+node.Daemon.Planner+"\n"))
	describeCounters(w, node.Daemon.Counters)
}

func describeCounters(w io.Writer, counters map[string]uint64) {
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		fmt.Fprintf(w, "%s\t%d\n", name, counters[name])
	}
}

func (a *app) logs() *cobra.Command {
	return &cobra.Command{
		Use: "logs NODE", Short: "Print the latest output of a server's daemon", Args: takes(1, 1), ValidArgsFunction: a.completeNodes(1),
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, args []string) error {
			logs, err := fabric.Logs(ctx, args[0])
			if err != nil {
				return err
			}
			return show(a, logs, func(io.Writer) { fmt.Print(logs[args[0]]) }) // a log's tabs are not columns
		}),
	}
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return show(a, map[string]string{"version": version.Version}, func(w io.Writer) { fmt.Fprintln(w, "fabriclab", version.Version) })
		},
	}
}
