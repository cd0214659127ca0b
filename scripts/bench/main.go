// Bench measures fabriclab against its targets, beside Mininet in the same run. Run it with make bench.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fabriclab/fabriclab/emu"
	"github.com/fabriclab/fabriclab/topo"
)

// The ends of a path of seven hops, the longest, in an EBSN of any size.
const nearEnd, farEnd = "s0-0-0", "s1-1-1"

// bench is the benchmarks of one size.
type bench struct {
	ctx    context.Context
	wiring *topo.Topology
}

func main() {
	log.SetFlags(0)
	sizes := flag.String("n", "4,8", "EBSN sizes")
	only := flag.String("only", ".", "a regular expression for the benchmarks to run")
	flag.Parse()
	wanted := must(regexp.Compile(*only))
	sized := []struct {
		name string
		run  func(bench)
	}{
		{"mininet", bench.againstMininet}, {"pingall", bench.pingAll}, {"shaped", bench.shaped}, {"multipath", bench.multipath},
		{"delay", bench.delay}, {"outage", bench.outage}, {"bulk", bench.bulkFailure}, {"verdicts", bench.falseVerdicts},
	}
	for n := range strings.SplitSeq(*sizes, ",") {
		b := bench{context.Background(), must(topo.Build("ebsn:n=" + n))}
		heading := sync.OnceFunc(func() {
			fmt.Printf("\n%s, %d servers\n\n| Measure | fabriclab | Beside it | Target at 2,048 servers | Met |\n|---|---|---|---|---|\n", b.wiring.Spec, len(b.wiring.Servers()))
		})
		for _, each := range sized {
			if wanted.MatchString(each.name) {
				heading()
				each.run(b)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unsized)) {
		if wanted.MatchString(name) {
			fmt.Printf("\n%s\n\n| Measure | fabriclab | Beside it | Target | Met |\n|---|---|---|---|---|\n", name)
			unsized[name](context.Background())
		}
	}
}

// unsized holds the benchmarks that choose their own fabrics, each added by its file.
var unsized = map[string]func(context.Context){}

// check ends the run. Fabrics end with it.
func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(measure, ours, beside, target string, met bool) {
	verdict := map[bool]string{true: "yes", false: "NO"}[met]
	if target == "" {
		verdict = ""
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", measure, ours, beside, target, verdict)
}

// figure writes three significant digits or more, with no exponent.
func figure(value float64, unit string) string {
	decimals := 0
	for limit := 100.0; value < limit && decimals < 3; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + unit
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func medianOf(runs int, measure func() float64) float64 {
	values := make([]float64, runs)
	for i := range values {
		values[i] = measure()
	}
	return quantile(values, 0.5)
}

// with runs work on a fresh fabric, and leaves the machine quiet.
func (b bench) with(work func(*emu.Fabric), options ...emu.Option) {
	fabric := must(emu.Up(b.ctx, b.wiring.Spec, options...))
	work(fabric)
	check(fabric.Down(b.ctx))
	awaitFreed()
}
