package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/emu"
)

// cycle takes one fabric up and down, and kills one of its processes on the way.
type cycle struct {
	random    *rand.Rand
	name      string
	processes func() []int
}

// The victims, by their command lines. Some cycles have none.
var victims = map[string]func(commandLine string) bool{
	"nobody":     func(string) bool { return false },
	"client":     func(line string) bool { return strings.Contains(line, "--name") },
	"supervisor": func(line string) bool { return strings.Contains(line, "supervise") },
	"daemon":     func(line string) bool { return strings.Contains(line, "fabricd") },
}

// run reports whether the victim was there to be killed.
func (c cycle) run(ctx context.Context, spec, victim string, moment time.Duration) bool {
	cable, choice := map[string]string{smallEBSN: "s0-0-0 sw0-0", smallMesh: "e0 sw0"}[spec], c.random.Int()
	killed := make(chan bool, 1)
	timer := time.AfterFunc(moment, func() {
		defer GinkgoRecover()
		killed <- c.kill(victim, choice)
	})
	for _, line := range []string{"up " + spec + " --rate 1gbit", "impair " + cable + " --delay 1ms", "exec " + strings.Fields(cable)[0] + " -- true", "fail switches 20%", "down"} {
		session := launch(harness, append([]string{"--name", c.name}, strings.Fields(line)...)...).Wait(generous)
		Expect(string(session.Err.Contents())).NotTo(ContainSubstring("goroutine"))
		if victim == "nobody" {
			Expect(session.ExitCode()).To(BeZero(), "%s: %s", line, session.Err.Contents())
		}
	}
	struck := !timer.Stop() && <-killed
	if fabric, err := emu.Attach(c.name); err == nil && victim == "client" { // it may have been down that was killed
		Expect(fabric.Down(ctx)).To(Succeed())
	}
	Eventually(c.processes).Should(BeEmpty())
	return struck
}

func (c cycle) kill(victim string, choice int) bool {
	var candidates []int
	for _, pid := range c.processes() {
		if victims[victim](contents(fmt.Sprintf("/proc/%d/cmdline", pid))) {
			candidates = append(candidates, pid)
		}
	}
	return len(candidates) > 0 && syscall.Kill(candidates[choice%len(candidates)], syscall.SIGKILL) == nil
}

var _ = Describe("Cycles of up and down", Label("cycles"), func() {
	It("leave the machine as it was, whoever is killed and whenever", func(ctx SpecContext) {
		c := cycle{dice(0), nameFor("cycle"), markProcesses()}
		gauges, specs, length := machineGauges(c.processes), []string{smallEBSN, smallMesh}, map[string]time.Duration{}
		idle := settledCensus(gauges)

		By("showing that every gauge sees a fabric that is left running")
		succeed("up", "ebsn:n=4", "--name", c.name)
		Expect(risen(gauges, idle)).To(HaveLen(len(gauges)))
		succeed("down", "--name", c.name)

		By("timing a whole cycle")
		for _, spec := range specs {
			began := time.Now()
			c.run(ctx, spec, "nobody", 0)
			length[spec] = time.Since(began)
		}

		kills := map[string]int{}
		for number := range *cycles {
			spec, victim := pick(c.random, specs), []string{"client", "supervisor", "daemon"}[number%3]
			moment := upTo(c.random, length[spec])
			GinkgoWriter.Printf("cycle %d: %s, killing a %s after %s\n", number, spec, victim, moment)
			if c.run(ctx, spec, victim, moment) {
				kills[victim]++
			}
		}
		Eventually(risen).WithArguments(gauges, idle).WithPolling(time.Second).Should(BeEmpty())
		Expect(kills).To(HaveLen(3), "every kind of victim must have been struck")
		AddReportEntry("cycles", fmt.Sprintf("%d, killing %v\nbefore %v\nafter  %v", *cycles, kills, idle, takeCensus(gauges)))
	})
})
