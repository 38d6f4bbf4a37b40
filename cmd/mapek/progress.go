package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress shows how far simulated time has come, if a person is watching.
type progress struct {
	bar          *progressbar.ProgressBar // nil off a terminal
	start, shown time.Time
}

func newProgress(w io.Writer, label string, start, end time.Time) *progress {
	p := &progress{start: start}
	if isTerminal(w) {
		p.bar = progressbar.NewOptions64(max(int64(end.Sub(start).Seconds()), 1),
			progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

// reach moves the bar. A terminal that cannot be drawn on is no reason to stop a run.
func (p *progress) reach(now time.Time) {
	if p.bar != nil && now.After(p.shown) {
		p.shown = now
		_ = p.bar.Set64(int64(now.Sub(p.start).Seconds()))
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
