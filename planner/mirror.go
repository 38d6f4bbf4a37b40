package planner

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// mirror is the last round's model, with the rows that it was made from. The view replaces a row to
// change it, so a survey finds what is new by comparing pointers, and describes only that again.
// A mirror holds nothing that the view and the forecasts do not, so snapshots leave it out.
type mirror struct {
	model *simbridge.Model
	// hosts are in the order of [knowledge.View.Hosts], and tasks in that of [knowledge.View.TasksInOrder].
	hosts     []mirroredHost
	tasks     []mirroredTask
	placement knowledge.Placement
	// sampled names the tasks whose forecasts have changed since. That matters only if anySteady.
	sampled   map[string]bool
	anySteady bool
}

type mirroredHost struct {
	row  *knowledge.Host
	host *simbridge.Host
	// described is the host before any plan is counted, and whatever the time.
	described simbridge.Host
}

type mirroredTask struct {
	row  *knowledge.Task
	task *simbridge.Task
	// home is the host that its row names, and known its forecast. Either may be nil.
	home  *simbridge.Host
	known *forecast
	// steady says that its description holds until its row changes, a plan moves it or it is sampled.
	steady bool
}

// newMirror returns a mirror with the view's hosts, and no tasks.
func newMirror(view *knowledge.View) *mirror {
	m := &mirror{placement: view.Placement(), sampled: map[string]bool{}}
	rows := slices.Collect(view.Hosts())
	store := make([]simbridge.Host, len(rows)) // one allocation for all
	m.hosts = make([]mirroredHost, len(rows))
	for i, row := range rows {
		store[i] = describeHost(view, row)
		m.hosts[i] = mirroredHost{row: row, host: &store[i], described: store[i]}
	}
	inOrder := slices.Clone(m.hosts)
	slices.SortFunc(inOrder, func(a, b mirroredHost) int { return a.row.Order - b.row.Order })
	hosts := make([]*simbridge.Host, len(rows))
	for i := range inOrder {
		hosts[i] = inOrder[i].host
	}
	m.model = simbridge.NewModel(hosts, nil)
	m.model.Live = m.placement == knowledge.PlacementLive
	if m.placement == knowledge.PlacementDelegated {
		m.model.Startup = usualStartup
	}
	return m
}

// fits reports whether a mirror, which may be nil, can be brought up to date. That takes the same hosts,
// and the same answer to whether each one's tasks are measured.
func (m *mirror) fits(view *knowledge.View) bool {
	if m == nil || m.placement != view.Placement() || len(m.hosts) != view.HostCount() {
		return false
	}
	i := 0
	for row := range view.Hosts() {
		last := m.hosts[i].row
		i++
		if row != last && (row.Name != last.Name || row.Order != last.Order || isMeasured(row) != isMeasured(last)) {
			return false
		}
	}
	return true
}

func isMeasured(host *knowledge.Host) bool { return host.Labels[knowledge.LabelMeasured] != "" }

// noteSamples follows a record that may change forecasts.
func (m *mirror) noteSamples(facts *knowledge.Facts) {
	if m == nil || !m.anySteady {
		return
	}
	for _, usage := range facts.Usage {
		if m.model.Task(usage.Task) != nil {
			m.sampled[usage.Task] = true
		}
	}
	for _, task := range facts.Tasks {
		if task.State == knowledge.TaskFinished && m.model.Task(task.Name) != nil {
			m.sampled[task.Name] = true
		}
	}
}

// matchTasks gives the mirror the view's list of tasks. It returns the tasks that have left it.
// A new one has no description yet.
func (m *mirror) matchTasks(rows []*knowledge.Task) (gone []*simbridge.Task) {
	kept := 0
	for i := range m.tasks {
		last := &m.tasks[i]
		switch {
		case kept < len(rows) && rows[kept] == last.row:
		case kept < len(rows) && rows[kept].Order == last.row.Order && rows[kept].Name == last.row.Name:
			*last = mirroredTask{row: rows[kept], task: last.task, home: m.model.Host(rows[kept].Host)}
		default:
			gone = append(gone, last.task)
			continue
		}
		if kept != i {
			m.tasks[kept] = *last
		}
		kept++
	}
	clear(m.tasks[kept:])
	m.tasks = m.tasks[:kept]
	for _, row := range rows[kept:] {
		m.tasks = append(m.tasks, mirroredTask{row: row, home: m.model.Host(row.Host)})
	}
	return gone
}

// unsettle has a task described again. The mirror must have the view's list of tasks.
func (m *mirror) unsettle(view *knowledge.View, name string) {
	if at, listed := view.PlaceOfTask(name); listed {
		m.tasks[at].steady = false
	}
}
