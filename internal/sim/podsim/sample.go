package podsim

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Samples are most of a log, and nearly all only repeat the last. So the longer a value has been
// steady, the less often it is sampled. A rule that waits for it to hold fires at a sample, and so
// may be late by up to a quarter of its wait.
var slowerPaces = [...]pace{
	{after: 15 * time.Minute, every: 2 * time.Minute},
	{after: time.Hour, every: knowledge.SampleLife - time.Minute},
}

// pace is the time between two samples of a value that has been steady for a while.
type pace struct{ after, every time.Duration }

// sampler says when samples are due. Each falls on a multiple of its pace.
type sampler struct {
	sampleEvery time.Duration
	// paces are [slowerPaces], each a multiple of the one before.
	paces [len(slowerPaces)]pace
	// lastChange is that of any gauge.
	lastChange time.Duration
	// varies says that some pod's demand changes from sample to sample.
	varies bool
	// measures says that some pod may need samples after its first.
	measures bool
}

func newSampler(every time.Duration) sampler {
	s := sampler{sampleEvery: every, paces: slowerPaces}
	for i := range s.paces {
		every = max(s.paces[i].every.Truncate(every), every)
		s.paces[i].every = every
	}
	return s
}

// paceAfter returns the time between the samples of a value that has been steady for so long.
func (s *sampler) paceAfter(steady time.Duration) time.Duration {
	every := s.sampleEvery
	for _, slower := range s.paces {
		if steady > slower.after {
			every = slower.every
		}
	}
	return every
}

// gauge is a node's load or a pod's usage.
type gauge struct {
	value     float64
	changedAt time.Duration
	// sampled says that the loop has heard of it, which it last did at sampledAt.
	sampled   bool
	sampledAt time.Duration
}

func (w *World) setGauge(g *gauge, value float64) {
	if value != g.value || !g.sampled {
		g.value = value
		g.changedAt = w.Elapsed()
		w.lastChange = w.Elapsed()
	}
}

func (s *sampler) due(g *gauge, now time.Duration) bool {
	return g.sampled && g.sampledAt < now && now%s.paceAfter(now-g.changedAt) == 0
}

// nextSamples returns the first time after now at which any may be due.
func (s *sampler) nextSamples(now time.Duration) time.Duration {
	every := s.paceAfter(now - s.lastChange)
	if s.varies {
		every = s.sampleEvery
	}
	return now.Truncate(every) + every
}

// sampleAll reports the time up to now, and then has the pods use what they do next.
func (w *World) sampleAll() {
	now := w.Elapsed()
	if w.measures {
		w.samplePods()
	}
	for _, n := range w.Hosts {
		if w.due(&n.load, now) {
			w.sampleLoad(n)
		}
	}
	if !w.varies {
		return
	}
	for _, p := range w.live {
		w.setUsage(p, p.demandAt(now, w.sampleEvery))
	}
	for _, n := range w.Hosts {
		w.meter(n)
	}
}

func (w *World) samplePods() {
	for _, p := range w.live {
		if w.due(&p.usage, w.Elapsed()) && p.isMeasured() {
			w.sampleUsage(p)
		}
	}
}

// isMeasured reports whether a pod needs samples after its first. Otherwise the loop takes it at its request.
func (p *pod) isMeasured() bool {
	return len(p.Demand) > 0 || p.node != nil && p.node.Labels[knowledge.LabelMeasured] != ""
}

func (w *World) setUsage(p *pod, millicores float64) {
	w.demand.Add(w.Elapsed(), millicores-p.usage.value)
	w.setGauge(&p.usage, millicores)
}

// sampleUsage gives no less than the request, as the connector does.
func (w *World) sampleUsage(p *pod) {
	w.sample(&p.usage, knowledge.EventUsage, p.Name, "mips", max(p.usage.value, float64(p.reported.Reservation.MIPS)))
}

func (w *World) sampleLoad(n *node) {
	if n.State == knowledge.HostOn {
		w.sample(&n.load, knowledge.EventLoad, n.Name, "percent", n.load.value)
	}
}

// sample reports the event of a [knowledge.UsageFact] or [knowledge.LoadFact].
func (w *World) sample(g *gauge, eventType, subject, field string, value float64) {
	g.sampled = true
	g.sampledAt = w.Elapsed()
	data := knowledge.Data{{Name: field, Value: knowledge.Number(value)}}
	w.Report(knowledge.Event{Type: eventType, Subject: subject, Data: data})
}
