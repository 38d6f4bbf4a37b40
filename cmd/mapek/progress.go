package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// showProgress shows how far simulated time has come, if a person is watching. A terminal that
// cannot be drawn on is no reason to stop a run.
func showProgress(w io.Writer, label string, start, end time.Time) (reach func(time.Time), done func()) {
	if !isTerminal(w) {
		return func(time.Time) {}, func() {}
	}
	bar := progressbar.NewOptions64(max(int64(end.Sub(start).Seconds()), 1),
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	var shown time.Time
	reach = func(now time.Time) {
		if now.After(shown) {
			shown = now
			_ = bar.Set64(int64(now.Sub(start).Seconds()))
		}
	}
	return reach, func() { _ = bar.Finish() }
}

// stageReporter tells of a command's stages once it has taken a while: on one line of a terminal, or
// else as a line now and then.
type stageReporter struct {
	mutex sync.Mutex
	text  string
}

// reportStages starts one. Stop may be called more than once, and nothing is written after it.
func reportStages(w io.Writer) (r *stageReporter, stop func()) {
	r = new(stageReporter)
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { r.run(w, stopping) })
	return r, sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
	})
}

// begin names a stage whose length is not known.
func (r *stageReporter) begin(stage string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.text = stage
}

// reach says how far a stage has come, from 0 to 1.
func (r *stageReporter) reach(stage string, done float64) {
	r.begin(fmt.Sprintf("%s: %.0f %%", stage, 100*done))
}

func (r *stageReporter) current() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.text
}

func (r *stageReporter) run(w io.Writer, stopping <-chan struct{}) {
	const lineWidth = 60
	every, format := 5*time.Second, "%s\n"
	if terminal, ok := fileBehind(w); ok && isTerminal(w) {
		w = terminal
		every, format = 200*time.Millisecond, fmt.Sprintf("\r%%-%ds\r", lineWidth)
		defer fmt.Fprintf(w, format, "")
	}
	for wait := min(every, 2*time.Second); ; wait = every {
		select {
		case <-stopping:
			return
		case <-time.After(wait):
			fmt.Fprintf(w, format, r.current())
		}
	}
}
