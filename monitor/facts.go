package monitor

import (
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// maxSensors bounds the list of sensors, since a sender may give every event a source of its own.
const maxSensors = 10_000

func (m *Monitor) noteSensor(s *stream, event *knowledge.Event) {
	sensor := knowledge.Sensor{Source: event.Source, Type: event.Type}
	if sensor == s.lastSensor {
		return
	}
	s.lastSensor = sensor
	if _, known := m.sensors[sensor]; !known && len(m.sensors) < maxSensors {
		m.sensors[sensor] = struct{}{}
		m.facts.Sensors = append(m.facts.Sensors, sensor)
	}
}

// learn notes the facts in an event. Those that rules can read are said at once.
func (m *Monitor) learn(s *stream, event *knowledge.Event) {
	if m.results.inHand && s.Type == knowledge.EventResult {
		return // it tells of an end, and must not cause one
	}
	if s.DescribesCluster && !s.isStaleSample(event, m.now) {
		_, _ = m.facts.Add(*event) // it has been checked
		if len(m.facts.Hosts)+len(m.facts.Tasks)+len(m.facts.Nodes)+len(m.facts.Workflows)+len(m.facts.Reports) > 0 {
			m.emitFacts()
		}
		if len(m.facts.Jobs)+len(m.facts.Queues) > 0 && program.Of(m.set).Catalog.ReadsJobs {
			m.emitFacts()
		}
		if len(m.facts.Loads) > 0 && program.Of(m.set).Catalog.MonitorReadsLoad {
			m.emitFacts()
		}
		if s.Type == knowledge.EventHost || s.Type == knowledge.EventNode {
			m.expectHost(event.Subject)
		}
	}
}

func (m *Monitor) emitFacts() {
	if m.facts.Empty() {
		return
	}
	facts := m.facts
	m.facts = knowledge.Facts{}
	orphans := m.tasksOfRemovedHosts(facts.Hosts)
	facts.Tasks = append(facts.Tasks, orphans...)
	m.out.Emit(m.now, &facts)
	for _, task := range orphans {
		m.forgetSubject(task.Name)
	}
}

// tasksOfRemovedHosts returns the end of each task whose host leaves the cluster.
func (m *Monitor) tasksOfRemovedHosts(hosts []knowledge.HostFact) (ended []knowledge.TaskFact) {
	for _, host := range hosts {
		if host.State != knowledge.HostRemoved {
			continue
		}
		for _, task := range m.view.TasksAt(host.Name) {
			if task.Host == host.Name {
				ended = append(ended, knowledge.TaskFact{Name: task.Name, State: knowledge.TaskFinished})
			}
		}
	}
	return ended
}
