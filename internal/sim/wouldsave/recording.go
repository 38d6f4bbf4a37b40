package wouldsave

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

// ReadRecording returns each stretch of a recording in which the loop watched for an hour or more,
// with no silence and no action. Unlike an [Estimator], it shortens none.
func ReadRecording(ctx context.Context, name string, recording io.Reader) ([]*simulation.Observed, error) {
	r := &recordingReader{name: name, history: newHistory()}
	r.history.onBreak = r.endStretch
	if err := loop.ReadRecording(ctx, recording, r.hear); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r.endStretch()
	if len(r.stretches) == 0 {
		return nil, fmt.Errorf("%s: it takes %.0f minutes of observing hosts whose hardware is known, "+
			"with no action on them and no silence, and this recording has no such stretch",
			name, shortestPeriod.Minutes())
	}
	r.warnOfRest()
	return r.stretches, nil
}

// warnOfRest says so if much of the recording is in no stretch, since the stretches may then be untypical.
func (r *recordingReader) warnOfRest() {
	const mostLeftOut = 0.1
	var kept time.Duration
	for _, stretch := range r.stretches {
		kept += stretch.To.Sub(stretch.From)
	}
	whole := r.history.to.Sub(r.began)
	if kept.Hours() >= (1-mostLeftOut)*whole.Hours() {
		return
	}
	warning := fmt.Sprintf("Only %.1f of the recording's %.1f hours count, since in the rest the loop acted or its "+
		"sensors were silent. Those hours may be untypical, and what the loop has already saved is not counted.",
		kept.Hours(), whole.Hours())
	for _, stretch := range r.stretches {
		stretch.Warnings = []string{warning}
	}
}

type recordingReader struct {
	name      string
	history   *history
	view      *knowledge.View
	began     time.Time
	stretches []*simulation.Observed
}

func (r *recordingReader) hear(view *knowledge.View, record knowledge.Record) {
	if r.view == nil {
		r.began = record.Time
	}
	if r.view == nil && record.Position > 1 {
		r.history.to = record.Time
		r.history.from = record.Time
		r.history.adopt(view)
	}
	r.view = view
	r.history.hear(record)
}

func (r *recordingReader) endStretch() {
	h := r.history
	if h.to.Sub(h.trimmed) > longestPeriod {
		h.forgetPast() // so that a loop that keeps acting does not fill memory
	}
	if h.to.Sub(h.from) < shortestPeriod {
		return
	}
	h.forgetPast()
	if len(h.simulated()) > 0 {
		r.stretches = append(r.stretches, h.clone().observed(r.name, *setupOf(r.view, knowledge.Safety{})))
	}
}

// clone returns a history that later records do not change.
func (h *history) clone() *history {
	c := newHistory()
	c.from, c.to = h.from, h.to
	for _, known := range h.hosts {
		copied := *known
		copied.revisions = slices.Clone(known.revisions)
		copied.sampling = slices.Clone(known.sampling)
		c.hosts = append(c.hosts, &copied)
		c.hostByName[known.name] = &copied
	}
	for _, known := range h.tasks {
		copied := *known
		copied.revisions = slices.Clone(known.revisions)
		c.tasks = append(c.tasks, &copied)
	}
	for _, known := range h.jobs {
		c.jobs = append(c.jobs, new(*known))
	}
	return c
}

func (h *history) observed(name string, recorded setup) *simulation.Observed {
	o := &simulation.Observed{Name: name, From: h.from, To: h.to, Work: planner.WorkTasks}
	switch {
	case h.batch():
		o.Work = planner.WorkBatchJobs
		o.Assumptions = []site.Assumption{"Each job is submitted when it really started."}
	case recorded.delegated:
		o.Work = planner.WorkPods
	}
	var keptOn uint64
	for _, known := range h.simulated() {
		if !known.steady(h.from) {
			keptOn++
		}
		if known.revisions.last().labels[powermodel.Label] == powermodel.Assumed {
			guessed := site.Host{Name: known.name, Cores: known.hardware.Cores, MemoryMB: known.hardware.Memory}
			o.Guessed = append(o.Guessed, guessed)
		}
	}
	o.Assumptions = append(o.Assumptions, assumptionsOfHosts(keptOn, uint64(len(o.Guessed)))...)
	o.Begin = func(tariff knowledge.Tariff) (simulation.ObservedWorld, error) {
		priced := recorded
		if len(tariff) > 0 {
			priced.tariff = tariff
		}
		return newWorld(h, &priced)
	}
	return o
}

func assumptionsOfHosts(keptOn, guessed uint64) (all []site.Assumption) {
	if keptOn > 0 {
		all = append(all, site.Assumption(fmt.Sprintf("A host that was drained or not on at some time counts as on "+
			"throughout, in every run, so its sleep is no saving. That holds for %s.", humantext.Count(keptOn, "host"))))
	}
	if guessed > 0 {
		all = append(all, site.Assumption(fmt.Sprintf("The loop guessed the power of %s. "+
			"Give power_models in its config for a closer figure.", humantext.Count(guessed, "host"))))
	}
	return all
}
