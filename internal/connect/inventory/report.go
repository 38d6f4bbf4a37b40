package inventory

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// samplesApart is how many surveys lie between two samples of one host's or task's load. Samples
// are most of the log, while changes are told at once.
const samplesApart = 6

// reportSurvey returns what is new in a survey. The loop may act between any two events, so work
// comes before the host that holds it, and what wants a host comes last.
func (inv *Inventory) reportSurvey(survey *connector.Survey, now time.Time) []knowledge.Event {
	p := &inv.picture
	p.surveys++
	due := now.Add(-samplesApart*inv.surveyorMember.Every + inv.surveyorMember.Every/2)

	var changes, loads []knowledge.Event
	p.nodes = make(map[string]*connector.Node, len(survey.Nodes))
	for i := range survey.Nodes {
		node := &survey.Nodes[i]
		record := p.host(node.Name)
		if node.Silent != nil {
			node = inv.standIn(record, node, now)
		} else {
			record.silence = nil
		}
		p.nodes[node.Name] = node
		record.listed = p.surveys
		if record.scheduled != node.State {
			record.scheduled = node.State
			record.sampled = time.Time{}
			inv.readAgain(node.Name)
		}
		fact := knowledge.NodeFact{Host: node.Name, Queue: node.Queue, Taken: node.Taken}
		if node.Queue != "" && fact != record.node {
			record.node = fact
			changes = append(changes, fact.Event(now))
		}
		changes = inv.reportHost(changes, node.Name, now)
		if percent, known := inv.load(node.Name); known && !record.sampled.After(due) {
			record.sampled = now
			loads = append(loads, knowledge.LoadFact{Host: node.Name, Percent: percent}.Event(now))
		}
	}
	changes = p.reportLostHosts(changes, now)
	placed, waiting := p.reportTasks(survey.Tasks, now, due)
	placed = inv.reportUnseenTasks(placed, now)
	return append(placed, slices.Concat(changes, loads, waiting, p.reportJobs(survey, len(changes) > 0, now, due))...)
}

func (p *picture) reportTasks(tasks []connector.Task, now, due time.Time) (placed, waiting []knowledge.Event) {
	// Growing by steps would take five times the memory. The quarter more is for the survey's other events.
	samples := p.countSamplesDue(due)
	placed = slices.Grow(placed, samples+samples/4)
	for i := range tasks {
		task := tasks[i]
		record := p.tasks[task.Name]
		if record == nil {
			record = new(taskRecord)
			p.tasks[task.Name] = record
		}
		into := &placed
		if task.State == knowledge.TaskWaiting {
			into = &waiting
		}
		record.listed = p.surveys
		task.Labels = p.withBarsOfSilent(task.Labels, record.fact.Labels)
		if !sameTask(&record.fact, &task.TaskFact) {
			if record.fact.State != task.State {
				record.sampled = time.Time{}
			}
			fact := task.TaskFact
			if fact.Labels == nil {
				fact.Labels = map[string]string{} // nil would leave the old ones
			}
			*into = append(*into, fact.Event(now))
		}
		record.fact = task.TaskFact
		if !task.Unsampled && !record.sampled.After(due) {
			record.sampled = now
			*into = append(*into, knowledge.UsageFact{Task: task.Name, MIPS: task.Usage}.Event(now))
		}
	}
	return placed, waiting
}

func (p *picture) countSamplesDue(due time.Time) (count int) {
	for _, record := range p.tasks {
		if !record.sampled.After(due) {
			count++
		}
	}
	return count
}

// reportUnseenTasks ends the tasks that the survey lacks, unless a silent host may have them. One that
// migrates can slip between the answers of two hosts, so it must be missing twice.
func (inv *Inventory) reportUnseenTasks(events []knowledge.Event, now time.Time) []knowledge.Event {
	p := &inv.picture
	for _, name := range keysWhere(p.tasks, func(record *taskRecord) bool { return record.listed != p.surveys }) {
		record := p.tasks[name]
		if inv.migratesLive() && record.listed == p.surveys-1 && !p.isSilent(record.target) {
			continue
		}
		news, stays := p.keepUnseen(name, record)
		if !stays {
			delete(p.tasks, name)
			news = &knowledge.TaskFact{Name: name, State: knowledge.TaskFinished}
		}
		if news != nil {
			events = append(events, news.Event(now))
		}
	}
	return events
}

func sameTask(a, b *knowledge.TaskFact) bool {
	return a.State == b.State && a.Host == b.Host && a.Reservation == b.Reservation && a.Migration == b.Migration &&
		slices.Equal(a.Uses, b.Uses) && maps.Equal(a.Labels, b.Labels)
}

// reportLostHosts removes the hosts that the scheduler no longer lists. One that the loop has switched
// off is only reported as failed, so that wake-all still knows of it.
func (p *picture) reportLostHosts(events []knowledge.Event, now time.Time) []knowledge.Event {
	isLost := func(record *hostRecord) bool { return record.listed != 0 && record.listed != p.surveys }
	for _, name := range keysWhere(p.hosts, isLost) {
		record := p.hosts[name]
		switch {
		case !record.asleep:
			delete(p.hosts, name)
			events = append(events, knowledge.HostFact{Name: name, State: knowledge.HostRemoved}.Event(now))
		case record.fact.State != knowledge.HostFailed:
			record.fact = knowledge.HostFact{Name: name, State: knowledge.HostFailed}
			record.since = now
			events = append(events, record.fact.Event(now))
		}
	}
	return events
}

// reportJobs closes a report on each queue if anything has changed, or a sample is due.
func (p *picture) reportJobs(survey *connector.Survey, changed bool, now, due time.Time) (events []knowledge.Event) {
	queues := map[string]knowledge.QueueFact{}
	present := make(map[string]bool, len(survey.Jobs))
	for _, node := range survey.Nodes {
		if node.Queue != "" {
			queues[node.Queue] = knowledge.QueueFact{}
		}
	}
	for _, job := range survey.Jobs {
		present[job.Name] = true
		if p.jobs[job.Name] != job {
			p.jobs[job.Name] = job
			events = append(events, job.Event(now))
		}
		if queue, hasNodes := queues[job.Queue]; hasNodes {
			if job.State == knowledge.JobWaiting {
				queue.Waiting++
			} else {
				queue.Running++
			}
			queues[job.Queue] = queue
		}
	}
	for _, name := range keysWhere(p.jobs, func(job knowledge.JobFact) bool { return !present[job.Name] }) {
		ended := p.jobs[name]
		ended.State = knowledge.JobFinished
		delete(p.jobs, name)
		events = append(events, ended.Event(now))
	}
	maps.DeleteFunc(p.queues, func(name string, _ time.Time) bool {
		_, hasNodes := queues[name]
		return !hasNodes
	})
	changed = changed || len(events) > 0
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		if queue := queues[name]; changed || !p.queues[name].After(due) {
			queue.Name = name
			p.queues[name] = now
			events = append(events, queue.Event(now))
		}
	}
	return events
}

func keysWhere[V any](all map[string]V, wanted func(V) bool) (keys []string) {
	for key, value := range all {
		if wanted(value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
