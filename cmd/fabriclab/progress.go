package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/fabriclab/fabriclab/emu"
)

// progress shows long work on standard error: a bar on a terminal, and elsewhere a line now and then.
type progress struct {
	bar      *progressbar.ProgressBar
	stage    string
	lastLine time.Time
}

func (p *progress) report(at emu.Progress) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		if p.lastLine.IsZero() {
			p.lastLine = time.Now()
		}
		if time.Since(p.lastLine) > 2*time.Second || at.Done == at.Total {
			p.lastLine = time.Now()
			fmt.Fprintf(os.Stderr, "%s: %d of %d\n", at.Stage, at.Done, at.Total)
		}
		return
	}
	if p.bar == nil || at.Stage != p.stage {
		p.clear()
		p.stage = at.Stage
		p.bar = progressbar.NewOptions(at.Total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(at.Stage),
			progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(at.Done) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
