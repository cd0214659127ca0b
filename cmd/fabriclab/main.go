// Fabriclab boots emulated data-centre fabrics, breaks them and measures them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/supervisor"
	"github.com/fabriclab/fabriclab/internal/choices"
	"github.com/fabriclab/fabriclab/internal/protocol"
)

// exitCode is an error that ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

const (
	exitCheckFailed exitCode = 1
	exitWrongCall   exitCode = 2
	exitInterrupted exitCode = 130
)

func main() { os.Exit(int(report(run()))) }

func run() error {
	if len(os.Args) == 2 && os.Args[1] == protocol.SuperviseCommand {
		return supervisor.Run()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	return rootCommand().ExecuteContext(ctx)
}

func report(err error) (code exitCode) {
	switch {
	case err == nil || errors.As(err, &code):
		return code
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "fabriclab: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "fabriclab:", err)
	if errors.Is(err, emu.ErrFailed) {
		return exitCheckFailed
	}
	return exitWrongCall
}

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "fabriclab",
		Short: "Boot a data-centre fabric on this machine, break it and measure it",
		Example: "  sudo fabriclab up ebsn:n=4\n  sudo fabriclab exec s0-0-0 -- ping -c 3 s5-6-3\n" +
			"  sudo fabriclab fail switch sw5-6\n  sudo fabriclab pingall\n  sudo fabriclab down",
		SilenceErrors: true, SilenceUsage: true,
		Args: cobra.ArbitraryArgs,
		RunE: explainCommand,
	}
	root.PersistentFlags().StringVar(&a.name, "name", os.Getenv("FABRICLAB_NAME"), "the fabric's name, if several run (or FABRICLAB_NAME)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write the result as JSON")
	root.SetFlagErrorFunc(explainFlag)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Fabrics:", []*cobra.Command{a.up(), a.down(), a.ls(), a.status(), a.logs(), a.exec()}},
		{"Traffic:", []*cobra.Command{a.pingAll(), a.iperf(), a.trace(), a.routes(), a.capture(), a.rio()}},
		{"Faults:", []*cobra.Command{a.fail(), a.restore(), a.impair(), a.restart(), a.upgrade(), a.daemons()}},
		{"Scenarios:", []*cobra.Command{a.runScenarios(), a.replay(), a.validate(), a.save(), a.listScenarios(), a.report(), a.ui()}},
		{"Without root:", []*cobra.Command{a.analyze(), a.tables(), a.topo()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.doctor(), a.version())
	return root
}

func explainCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var names []string
	for _, command := range cmd.Commands() {
		names = append(names, command.Name())
	}
	return choices.Unknown("command", args[0], names)
}

func explainFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	dashes := "--"
	if unknown.GetSpecifiedShortnames() != "" {
		dashes = "-"
	}
	return choices.Unknown("flag", dashes+unknown.GetSpecifiedName(), names)
}
