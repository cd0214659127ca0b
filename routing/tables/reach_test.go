package tables_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fabriclab/fabriclab/routing"
	"github.com/fabriclab/fabriclab/routing/tables"
	"github.com/fabriclab/fabriclab/topo"
)

func TestRoutesAcrossTooManySwitchesAreRefused(t *testing.T) {
	chain := func(switches int, closed bool) *topo.Topology {
		var names []string
		for i := range switches {
			names = append(names, fmt.Sprint("sw", i))
		}
		wiring := topo.New("chain", []string{"a", "b"}, names)
		wiring.SwitchCentric = true
		first, last := topo.NodeID(2), topo.NodeID(switches+1)
		for sw := first; sw < last; sw++ {
			wiring.Connect(sw, sw+1)
		}
		if closed {
			wiring.Connect(first, last)
		}
		wiring.Connect(0, first)
		wiring.Connect(1, last)
		return wiring
	}
	g := NewWithT(t)
	g.Expect(tables.CheckReach(routing.Acyclic, chain(253, false))).To(Succeed())
	g.Expect(tables.CheckReach(routing.Acyclic, chain(254, false))).To(MatchError(ContainSubstring("254 switches from the host")))
	g.Expect(tables.CheckReach(routing.Acyclic, chain(256, false))).To(MatchError(ContainSubstring("shortest routes cross up to 256 switches")))
	g.Expect(tables.CheckReach(routing.Acyclic, chain(300, true))).To(Succeed())
	g.Expect(tables.CheckReach(routing.DFS, chain(300, true))).To(MatchError(ContainSubstring("dfs cross up to 300 switches")))
}
