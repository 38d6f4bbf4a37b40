package plant

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// jobTally counts jobs, and for the finished ones adds up how long they should and did take.
type jobTally struct {
	all, finished int
	runtime, took knowledge.Seconds
}

// arrive makes a task known. Until then nothing can name it.
func (p *Plant) arrive(t *task) {
	p.tasks = append(p.tasks, t)
	p.taskByName[t.Name] = t
	t.firstSample = int(p.now() / p.load.Interval)
	p.setTaskState(t, knowledge.TaskWaiting)
	p.startOnOwnHost(t)
	p.fleet.At(t.startBy(), func() { p.count(t) })
	if t.End != 0 {
		p.fleet.At(t.End, func() { p.leave(t) })
	}
}

// startOnOwnHost runs a task where its workload found it, if that host can take it. Otherwise it waits.
func (p *Plant) startOnOwnHost(t *task) {
	if t.Host == "" {
		return
	}
	h, err := p.fleet.Find(t.Host)
	if err != nil {
		return
	}
	if err := h.admit(t); err != nil {
		return
	}
	t.host, t.home = h, h
	t.started = p.now()
	p.log.Write(p.now(), rowPlace, t.Name, h.Name)
	p.run(t)
}

func (t *task) startBy() time.Duration {
	if t.Job == nil {
		return t.Arrival
	}
	return t.Arrival + t.Job.MayWait
}

// count keeps a task's demand in the total while it runs, and once it may wait no longer.
func (p *Plant) count(t *task) {
	counted := t.state == knowledge.TaskRunning || t.state != knowledge.TaskFinished && p.now() >= t.startBy()
	switch {
	case counted && !t.counted:
		p.demand.Add(p.now(), float64(t.demand))
	case !counted && t.counted:
		p.demand.Set(p.now(), max(p.demand.Rate()-float64(t.demand), 0))
	}
	t.counted = counted
}

// setPace sets how fast a job gets its work done. It does nothing to a service.
func (p *Plant) setPace(t *task, pace float64) {
	if t.Job == nil {
		return
	}
	changed := t.work.Set(p.now(), pace)
	if changed {
		p.expectFinish(t)
	}
}

// expectFinish must follow every change of a job's pace.
func (p *Plant) expectFinish(t *task) {
	p.fleet.Cancel(t.done)
	if t.work.Rate() == 0 {
		return
	}
	wait := t.work.TimeToReach(t.Job.Work)
	t.done = p.fleet.SetTimer(p.fleet.In(wait), func() {
		p.jobs.finished++
		p.jobs.runtime += t.Runtime()
		p.jobs.took += knowledge.SecondsOf(p.now() - t.started)
		p.leave(t)
	})
}

func (p *Plant) leave(t *task) {
	if t.state != knowledge.TaskFinished {
		p.abandonCopy(t, fmt.Errorf("task %q finished before it arrived", t.Name))
		p.evict(t, knowledge.TaskFinished)
	}
}
