package soak_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cilium/ebpf"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// gauge counts something of the machine's that a fabric takes. Other programs move it by up to slack.
type gauge struct {
	name  string
	slack int
	read  func() int
}

func machineGauges(processes func() []int) []gauge {
	return []gauge{
		{"processes", 0, func() int { return len(processes()) }},
		{"namespaces", 0, func() int { return len(namespaces()) }},
		{"mounts", 0, mounts},
		{"open files", 200, func() int { return must(strconv.Atoi(strings.Fields(contents("/proc/sys/fs/file-nr"))[0])) }},
		// A namespace that only the kernel still holds keeps its filters, so it shows here.
		{"eBPF programs", 0, func() int { return countIDs(ebpf.ProgramGetNextID) }},
		{"eBPF maps", 0, func() int { return countIDs(ebpf.MapGetNextID) }},
		{"KiB of memory", 64 << 10, func() int {
			return kibibytes("/proc/meminfo", "AnonPages", "Shmem", "SUnreclaim", "KernelStack", "PageTables", "Percpu", "VmallocUsed")
		}},
	}
}

// census holds each gauge's reading by name.
type census map[string]int

func takeCensus(gauges []gauge) census {
	readings := census{}
	for _, g := range gauges {
		readings[g.name] = g.read()
	}
	return readings
}

// settledCensus waits while the kernel frees earlier fabrics, whose remains would hide a leak.
func settledCensus(gauges []gauge) (latest census) {
	const quiet = 3 * time.Second
	Eventually(func() bool {
		earlier := takeCensus(gauges)
		time.Sleep(quiet)
		latest = takeCensus(gauges)
		return slices.ContainsFunc(gauges, func(g gauge) bool { return latest[g.name] < earlier[g.name]-g.slack })
	}).Should(BeFalse(), "the machine's counts keep falling")
	return latest
}

// risen describes the gauges that stand above an earlier census.
func risen(gauges []gauge, before census) (found []string) {
	for _, g := range gauges {
		if now := g.read(); now > before[g.name]+g.slack {
			found = append(found, fmt.Sprintf("%s: %d, from %d", g.name, now, before[g.name]))
		}
	}
	return found
}

// contents is empty for the file of a process that has gone.
func contents(path string) string {
	body, _ := os.ReadFile(path)
	return string(body)
}

// markProcesses changes PATH, which all of a fabric's processes inherit, and returns a way to list those that have it.
func markProcesses() func() []int {
	mark := GinkgoT().TempDir()
	GinkgoT().Setenv("PATH", os.Getenv("PATH")+":"+mark)
	return func() (pids []int) {
		for _, path := range must(filepath.Glob("/proc/[0-9]*/environ")) {
			if strings.Contains(contents(path), mark) {
				pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
			}
		}
		return pids
	}
}

var namespaceLink = regexp.MustCompile(`^(net|mnt|pid|uts):\[`)

// namespaces maps each one that a process is in, or holds open, to a link that leads to it.
func namespaces() map[string]string {
	found := map[string]string{}
	for _, pattern := range []string{"/proc/[0-9]*/fd/*", "/proc/[0-9]*/ns/*"} {
		for _, link := range must(filepath.Glob(pattern)) {
			if target, _ := os.Readlink(link); namespaceLink.MatchString(target) {
				found[target] = link
			}
		}
	}
	return found
}

func mounts() (count int) {
	for namespace, link := range namespaces() {
		if strings.HasPrefix(namespace, "mnt") {
			count += strings.Count(contents(filepath.Join(link, "../../mountinfo")), "\n")
		}
	}
	return count
}

func countIDs[ID ~uint32](next func(ID) (ID, error)) (count int) {
	for id, err := next(0); err == nil; id, err = next(id) {
		count++
	}
	return count
}

// kibibytes adds up fields of a file in the form of /proc/meminfo.
func kibibytes(path string, fields ...string) (sum int) {
	for _, field := range fields {
		_, rest, _ := bytes.Cut(must(os.ReadFile(path)), []byte("\n"+field+":"))
		sum += must(strconv.Atoi(string(bytes.Fields(rest)[0])))
	}
	return sum
}

func residentKiB(pid int) int { return kibibytes(fmt.Sprintf("/proc/%d/status", pid), "RssAnon") }

func descriptors(pid int) int { return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)))) }
