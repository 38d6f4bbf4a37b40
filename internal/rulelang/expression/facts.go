package expression

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// property is something that the knowledge base knows of a host, task, queue or job.
type property[T any] struct {
	kind knowledge.Type
	of   func(*Env, *T) knowledge.Value
}

var hostFacts = map[string]property[knowledge.Host]{
	"name":  {knowledge.TypeString, func(_ *Env, h *knowledge.Host) knowledge.Value { return text(h.Name) }},
	"state": {knowledge.TypeString, func(_ *Env, h *knowledge.Host) knowledge.Value { return text(h.State) }},
	"speed": {knowledge.TypeNumber, func(_ *Env, h *knowledge.Host) knowledge.Value {
		return knowledge.Number(h.Speed)
	}},
	"taken_cores": {knowledge.TypeNumber, func(env *Env, h *knowledge.Host) knowledge.Value {
		return knowledge.Number(float64(env.View.Occupancy(h.Name).Cores))
	}},
	"booked": {knowledge.TypeNumber, func(env *Env, h *knowledge.Host) knowledge.Value {
		return knowledge.Number(100 * env.View.Booked(h))
	}},
	"load": {knowledge.TypeNumber, hostLoad},
	"tasks": {knowledge.TypeNumber, func(env *Env, h *knowledge.Host) knowledge.Value {
		return knowledge.Number(float64(env.View.Occupancy(h.Name).Tasks))
	}},
}

// hostLoad is unknown once the sample is stale: a sensor that has died does not prove a host idle.
func hostLoad(env *Env, host *knowledge.Host) knowledge.Value {
	load, known := env.View.Standing(host, env.Now).Load()
	if !known {
		return knowledge.Value{}
	}
	return knowledge.Number(load.Percent)
}

var taskFacts = map[string]property[knowledge.Task]{
	"state": {knowledge.TypeString, func(_ *Env, t *knowledge.Task) knowledge.Value { return text(t.State) }},
	"host":  {knowledge.TypeString, func(_ *Env, t *knowledge.Task) knowledge.Value { return text(t.Host) }},
}

var queueFacts = map[string]property[knowledge.Queue]{
	"name":  {knowledge.TypeString, func(_ *Env, q *knowledge.Queue) knowledge.Value { return text(q.Name) }},
	"hosts": {knowledge.TypeNumber, func(_ *Env, q *knowledge.Queue) knowledge.Value { return whole(len(q.Hosts)) }},
	"waiting_jobs": {knowledge.TypeNumber, whileFresh(func(_ *Env, q *knowledge.Queue) knowledge.Value {
		return whole(q.WaitingJobs())
	})},
	"running_jobs": {knowledge.TypeNumber, whileFresh(func(_ *Env, q *knowledge.Queue) knowledge.Value {
		return whole(q.ActiveJobs())
	})},
	"waiting_cores":  {knowledge.TypeNumber, whileFresh(waitingCores)},
	"longest_wait_s": {knowledge.TypeNumber, whileFresh(longestWait)},
}

// whileFresh makes a property unknown once the queue's reports have stopped.
func whileFresh(of func(*Env, *knowledge.Queue) knowledge.Value) func(*Env, *knowledge.Queue) knowledge.Value {
	return func(env *Env, queue *knowledge.Queue) knowledge.Value {
		if queue.Reports > 0 && env.Now.Sub(queue.ReportedAt) > knowledge.SampleLife {
			return knowledge.Value{}
		}
		return of(env, queue)
	}
}

// waitingCores, like longestWait, is unknown unless each waiting job has been reported.
func waitingCores(_ *Env, queue *knowledge.Queue) knowledge.Value {
	if queue.ExtraWaiting != 0 {
		return knowledge.Value{}
	}
	cores := 0
	for _, job := range queue.Waiting {
		cores += job.Cores
	}
	return whole(cores)
}

func longestWait(env *Env, queue *knowledge.Queue) knowledge.Value {
	switch {
	case queue.ExtraWaiting != 0:
		return knowledge.Value{}
	case len(queue.Waiting) == 0:
		return whole(0)
	default:
		return env.age(queue.Waiting[0].Since)
	}
}

var jobFacts = map[string]property[knowledge.Job]{
	"state": {knowledge.TypeString, func(_ *Env, j *knowledge.Job) knowledge.Value { return text(j.State) }},
	"queue": {knowledge.TypeString, func(_ *Env, j *knowledge.Job) knowledge.Value { return text(j.Queue) }},
	"cores": {knowledge.TypeNumber, func(_ *Env, j *knowledge.Job) knowledge.Value { return whole(j.Cores) }},
	"age_s": {knowledge.TypeNumber, func(env *Env, j *knowledge.Job) knowledge.Value { return env.age(j.Since) }},
	"limit_s": {knowledge.TypeNumber, func(_ *Env, j *knowledge.Job) knowledge.Value {
		if j.Limit == 0 {
			return knowledge.Value{}
		}
		return knowledge.Number(float64(j.Limit))
	}},
}

func whole(n int) knowledge.Value { return knowledge.Number(float64(n)) }

// age returns the seconds since a time. Live, a record may be a little older than one before it.
func (e *Env) age(since time.Time) knowledge.Value {
	return knowledge.Number(max(0, e.Now.Sub(since).Seconds()))
}

// text is unknown for what no sensor has reported.
func text[S ~string](s S) knowledge.Value {
	if s == "" {
		return knowledge.Value{}
	}
	return knowledge.String(string(s))
}

// fact compiles a property of a row, such as host.load.
func fact[T any](
	c *compiler, root *ast.IdentifierNode, key ast.Node, properties map[string]property[T], find func(*Env) *T,
) term {
	name := nameOf(key)
	wanted, ok := properties[name]
	if !ok {
		hint := suggest.For(name, slices.Sorted(maps.Keys(properties)))
		return c.mistake(key, "a %s has no %.60q%s", root.Value, name, hint)
	}
	return term{kind: wanted.kind, eval: func(env *Env) knowledge.Value {
		if row := find(env); row != nil {
			return wanted.of(env, row)
		}
		return knowledge.Value{}
	}}
}

func (e *Env) task() *knowledge.Task { return e.View.Task(e.Subject) }

// host returns the host that the subject is or, for a task, is on.
func (e *Env) host() *knowledge.Host {
	if host := e.View.Host(e.Subject); host != nil {
		return host
	}
	if task := e.task(); task != nil {
		return e.View.Host(task.Host)
	}
	return nil
}

func (e *Env) job() *knowledge.Job { return e.View.Job(e.Subject) }

// queue returns the queue that the subject is or, for a job or a host, is in.
func (e *Env) queue() *knowledge.Queue {
	if queue := e.View.Queue(e.Subject); queue != nil {
		return queue
	}
	if job := e.job(); job != nil {
		return e.View.Queue(job.Queue)
	}
	return e.View.QueueOf(e.Subject)
}

func (c *compiler) jobProperty(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	c.Catalog.noteJobs()
	return c.show(ref.Node, fact(c, ref.root, ref.path[0], jobFacts, (*Env).job))
}

func (c *compiler) queueProperty(ref reference) term {
	if !c.hasDepth(ref, 1) {
		return broken
	}
	c.Catalog.noteJobs()
	return c.show(ref.Node, fact(c, ref.root, ref.path[0], queueFacts, (*Env).queue))
}

// namedQueueProperty compiles queues.NAME.PROPERTY.
func (c *compiler) namedQueueProperty(ref reference) term {
	if len(ref.path) < 2 {
		return c.mistake(ref.path[0], "a queue's name must be followed by a property, as in queues.batch.waiting_jobs")
	}
	if !c.hasDepth(ref, 2) {
		return broken
	}
	c.Catalog.noteJobs()
	name := nameOf(ref.path[0])
	find := func(env *Env) *knowledge.Queue { return env.View.Queue(name) }
	return c.show(ref.Node, fact(c, &ast.IdentifierNode{Value: "queue"}, ref.path[1], queueFacts, find))
}

// hosts compiles hosts() and hosts(state).
func (c *compiler) hosts(call call) term {
	state := stateArgument(c, call, `hosts("on")`,
		knowledge.HostOn, knowledge.HostBooting, knowledge.HostStopping, knowledge.HostOff, knowledge.HostFailed)
	return term{kind: knowledge.TypeNumber, eval: func(env *Env) knowledge.Value {
		return whole(env.View.HostsIn(state))
	}}
}

// tasks compiles tasks() and tasks(state).
func (c *compiler) tasks(call call) term {
	state := stateArgument(c, call, `tasks("waiting")`,
		knowledge.TaskWaiting, knowledge.TaskStopped, knowledge.TaskRunning)
	return term{kind: knowledge.TypeNumber, eval: func(env *Env) knowledge.Value {
		return whole(env.View.TasksIn(state))
	}}
}

// stateArgument returns the only argument of a call, or "" if it has none.
func stateArgument[S ~string](c *compiler, call call, example string, states ...S) S {
	if !c.arity(call, 0, 1, example) || len(call.arguments) == 0 {
		return ""
	}
	return fixedState(c, call.arguments[0], states)
}

// fixedState returns an argument that must name one of some states.
func fixedState[S ~string](c *compiler, node ast.Node, states []S) S {
	value, ok := c.fixed(node, knowledge.TypeString, "a state in quotes")
	state := S(value.String())
	if ok && !slices.Contains(states, state) {
		c.mistake(node, "the state must be one of %q, not %.60q", states, state)
	}
	return state
}

// firing compiles firing(symptom) and firing(symptom, subject). A stale symptom is unknown.
func (c *compiler) firing(call call) term {
	if !c.arity(call, 1, 2, `firing("overloaded") or firing("overloaded", labels.rack)`) {
		return broken
	}
	value, ok := c.fixed(call.arguments[0], knowledge.TypeString, "the name of a symptom")
	name := value.String()
	if ok {
		c.checkSymptom(call.arguments[0], name)
	}
	if !c.AfterMonitor {
		c.Catalog.noteMonitorReads(name)
	}
	subjectOf := func(env *Env) knowledge.Value { return knowledge.String(env.Subject) }
	if len(call.arguments) == 2 {
		subjectOf = c.typed(call.arguments[1], knowledge.TypeString, "firing needs the name of a subject").eval
	}
	return term{kind: knowledge.TypeBool, eval: func(env *Env) knowledge.Value {
		subject, known := subjectOf(env).Text()
		switch {
		case !known:
			return knowledge.Value{}
		case env.View.SeriesIn(name, subject, knowledge.Firing) > 0:
			return knowledge.Bool(true)
		case env.View.SeriesIn(name, subject, knowledge.Stale) > 0:
			return knowledge.Value{}
		default:
			return knowledge.Bool(false)
		}
	}}
}

// ReadsSymptoms reports whether the condition asks if a symptom fires.
func (c *Condition) ReadsSymptoms() bool {
	return slices.ContainsFunc(c.shown, func(input reading) bool { return strings.HasPrefix(input.text, "firing(") })
}

func (c *compiler) label(name string) term {
	known := c.Topology
	return term{kind: knowledge.TypeString, eval: func(env *Env) knowledge.Value {
		return text(known.Label(env.View, env.Subject, name))
	}}
}

// related compiles related(relation, from, to), which follows the relation any number of steps.
func (c *compiler) related(call call) term {
	if !c.arity(call, 3, 3, `related("feeds", "pdu1", subject)`) {
		return broken
	}
	known := c.Topology
	name, ok := c.fixed(call.arguments[0], knowledge.TypeString, "the name of a relation")
	links := []string{name.String()}
	if _, declared := known.Sources[links[0]]; ok && !declared {
		hint := suggest.For(links[0], slices.Sorted(maps.Keys(known.Sources)))
		c.mistake(call.arguments[0], "no relation %.60q%s", links[0], hint)
	}
	const rule = "related needs the name of a subject"
	from := c.typed(call.arguments[1], knowledge.TypeString, rule)
	to := c.typed(call.arguments[2], knowledge.TypeString, rule)
	return combine(knowledge.TypeBool, from, to, func(env *Env, from, to knowledge.Value) knowledge.Value {
		for source := range known.Upstream(env.View, to.String(), links) {
			if source == from.String() {
				return knowledge.Bool(true)
			}
		}
		return knowledge.Bool(false)
	})
}
