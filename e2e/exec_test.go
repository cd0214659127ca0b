package e2e_test

import (
	"io"
	"os/exec"
	"strings"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/emu/emutest"
)

var _ = Describe("exec", Ordered, func() {
	var fabric *emu.Fabric
	BeforeAll(func() { fabric = emutest.Up(GinkgoT(), "ebsn:n=2") })
	in := func(node string, args ...string) *exec.Cmd {
		return exec.Command(harness, append([]string{"exec", "--name", fabric.Name(), node, "--"}, args...)...)
	}

	It("passes streams, arguments and the exit code as they are", func() {
		cmd := in(nearEnd, "sh", "-c", `cat; printf %s "$1" >&2; exit 7`, "sh", "$(text) \xff")
		cmd.Stdin = strings.NewReader("through")
		session := launch(cmd)
		Eventually(session).Should(gexec.Exit(7))
		Expect(session.Out.Contents()).To(BeEquivalentTo("through"))
		Expect(session.Err.Contents()).To(BeEquivalentTo("$(text) \xff"))
	})

	It("gives each node its own hostname, devices and lasting /run", func(ctx SpecContext) {
		Expect(fabric.Output(ctx, nearEnd, "sh", "-c", "touch /run/mine; uname -n; ls /sys/class/net")).To(Equal("s0-0-0\neth0\neth1\neth2\nlo\n"))
		Expect(fabric.Output(ctx, nearEnd, "ls", "/run")).To(ContainSubstring("mine"))
		Expect(fabric.Output(ctx, farEnd, "ls", "/run")).NotTo(ContainSubstring("mine"))
	})

	It("passes signals on, and kills the command when its caller is killed", func(ctx SpecContext) {
		polite := launch(in(nearEnd, "sh", "-c", `trap "exit 5" TERM; sleep 600 >/dev/null 2>&1 & echo ready; wait`))
		Eventually(polite).Should(gbytes.Say("ready"))
		Eventually(polite.Terminate()).Should(gexec.Exit(5))

		doomed := launch(in(nearEnd, "sh", "-c", "echo $$; exec sleep 600"))
		Eventually(doomed).Should(gbytes.Say("\n"))
		proc := "/proc/" + strings.TrimSpace(string(doomed.Kill().Out.Contents()))
		Eventually(func() (string, error) {
			return fabric.Output(ctx, nearEnd, "sh", "-c", "test -e "+proc+" || echo gone")
		}).Should(Equal("gone\n"))
	})

	It("opens a shell with a terminal of its own", func() {
		cmd := in(farEnd)
		cmd.Env = append(cmd.Environ(), "SHELL=/bin/sh")
		terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 33, Cols: 77}))
		defer terminal.Close()
		screen := gbytes.BufferReader(terminal)
		Eventually(screen).Should(gbytes.Say("# "))
		must(io.WriteString(terminal, "uname -n; stty size </dev/tty; exit 4\n"))
		Eventually(screen).Should(gbytes.Say(`s1-1-1\s+33 77`))
		Expect(cmd.Wait()).To(MatchError("exit status 4"))
	})
})
