package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/api"
)

const targetHelp = `A TARGET is one of:
  server NAME      its cables go dead and its daemon is killed
  switch NAME
  link A B         the cable between two nodes
  nic NODE NIC     such as nic s0-0-0 eth1
  daemon NAME      killed, or frozen with --silent
  servers 10%      a share, chosen by --seed
  switches 10%`

// targeted makes a command whose arguments are a target.
func (a *app) targeted(use, short string, change *api.Change) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Long: short + ".\n\n" + targetHelp, Args: takes(1, -1), ValidArgsFunction: a.completeTarget,
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, args []string) error {
			target, err := api.ParseTarget(strings.Join(args, " "))
			if err != nil {
				return err
			}
			return a.apply(ctx, fabric, *change, target)
		}),
	}
	cmd.Flags().Uint64Var(&change.Seed, "seed", 0, "chooses the parts of a share")
	return cmd
}

func (a *app) completeTarget(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return api.TargetKinds(), cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeNodes(3)(cmd, args, typed)
}

func (a *app) fail() *cobra.Command {
	change := &api.Change{Action: api.Fail}
	cmd := a.targeted("fail TARGET", "Break a part until it is restored", change)
	cmd.Flags().BoolVar(&change.Silent, "silent", false, "keep the carrier and swallow frames; freeze a daemon")
	return cmd
}

func (a *app) restore() *cobra.Command {
	return a.targeted("restore TARGET|all", "Mend a part, or lift a link's impairment", &api.Change{Action: api.Restore})
}

func (a *app) restart() *cobra.Command {
	return &cobra.Command{
		Use: "restart NODE", Short: "Kill a server's daemon and start it again, while forwarding carries on", Args: takes(1, 1), ValidArgsFunction: a.completeNodes(1),
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, args []string) error {
			return a.apply(ctx, fabric, api.Change{Action: api.Restart}, emu.DaemonOf(args[0]))
		}),
	}
}

func (a *app) impair() *cobra.Command {
	change := api.Change{Action: api.Impair}
	cmd := &cobra.Command{
		Use: "impair A B", Short: "Change one cable's rate, loss, delay or jitter, both ways", Args: takes(2, 2), ValidArgsFunction: a.completeNodes(2),
		Example: "  fabriclab impair s0-0-0 sw0-0 --rate 100mbit --delay 10ms\n  fabriclab restore link s0-0-0 sw0-0",
		RunE: a.onFabric(func(ctx context.Context, fabric *emu.Fabric, args []string) error {
			return a.apply(ctx, fabric, change, emu.Link(args[0], args[1]))
		}),
	}
	flags, adjust := cmd.Flags(), &change.Adjustment
	flags.Func("rate", "a `rate` such as 100mbit, or none", setter(&adjust.Rate, api.ParseRate))
	flags.Func("loss", "the `share` of frames lost each way, such as 1%", setter(&adjust.Loss, api.ParsePercent))
	flags.Func("delay", "the `time` added each way, such as 10ms", setter(&adjust.Delay, time.ParseDuration))
	flags.Func("jitter", "the `time` by which the delay varies either side", setter(&adjust.Jitter, time.ParseDuration))
	flags.Uint64Var(&change.Seed, "seed", 0, "chooses the frames that are lost")
	return cmd
}

// setter leaves a field nil unless its flag is given.
func setter[T api.Rate | api.Percent | time.Duration](field **T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		*field = &value
		return err
	}
}

func (a *app) apply(ctx context.Context, fabric *emu.Fabric, change api.Change, target emu.Target) error {
	change.Targets = []emu.Target{target}
	event, err := fabric.Apply(ctx, change)
	if err != nil {
		return err
	}
	return show(a, event, func(w io.Writer) {
		parts := when(target.Share > 0 || len(event.Targets) > 1, fmt.Sprintf(" (%d of them)", len(event.Targets)))
		fmt.Fprintf(w, "%s %s%s: done in %s\n", event.Action, target, parts, event.End.Sub(event.Start).Round(10*time.Microsecond))
	})
}
