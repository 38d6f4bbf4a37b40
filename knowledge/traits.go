package knowledge

import (
	"encoding/binary"
	"maps"
	"slices"
)

// traits are a task's labels and amounts, and the constraints that follow from them. They are several
// times the size of the rest of its row, and the same for most replicas of a service.
type traits struct {
	labels      map[string]string
	uses        Amounts
	constraints *Constraints

	// key is its name in the pool, and tasks counts the latest rows that have it.
	key   string
	tasks int
}

// traitPool keeps one copy of the traits that some task of a [TaskPool] has.
type traitPool struct {
	byKey map[string]*traits
	// key and names are buffers for [traitPool.writeKey].
	key   []byte
	names []string
}

// share gives a new row the pool's copy of its labels and amounts. It takes the traits of the row that
// it was copied from, if any, as a first guess.
func (p *traitPool) share(task *Task) {
	if task.Labels == nil && task.Uses == nil {
		task.traits = nil
		return
	}
	if task.traits == nil || !task.traits.describe(task) {
		task.traits = p.find(task)
	}
	task.Labels = task.traits.labels
	task.Uses = task.traits.uses
}

// describe tells nil from empty, as a snapshot does.
func (t *traits) describe(task *Task) bool {
	return (t.labels == nil) == (task.Labels == nil) && maps.Equal(t.labels, task.Labels) &&
		(t.uses == nil) == (task.Uses == nil) && slices.Equal(t.uses, task.Uses)
}

// find returns the pool's traits for a task, or new ones that [traitPool.count] has yet to add.
func (p *traitPool) find(task *Task) *traits {
	p.writeKey(task)
	if known := p.byKey[string(p.key)]; known != nil && known.describe(task) {
		return known
	}
	return &traits{
		labels: task.Labels, uses: task.Uses, constraints: ConstraintsOf(task.Labels, task.Uses), key: string(p.key),
	}
}

// writeKey need not tell all traits apart, since a match is checked.
func (p *traitPool) writeKey(task *Task) {
	p.names = slices.AppendSeq(p.names[:0], maps.Keys(task.Labels))
	slices.Sort(p.names)
	p.key = p.key[:0]
	for _, name := range p.names {
		p.key = append(p.key, name...)
		p.key = append(p.key, task.Labels[name]...)
	}
	for _, amount := range task.Uses {
		p.key = append(p.key, amount.Resource...)
		p.key = binary.AppendVarint(p.key, int64(amount.Quantity))
	}
}

// count follows a row that comes or goes. The pool forgets traits with the last task that has them.
func (p *traitPool) count(task *Task, change int) {
	t := task.traits
	if t == nil {
		return
	}
	t.tasks += change
	switch {
	case t.tasks == 0 && p.byKey[t.key] == t:
		delete(p.byKey, t.key)
	case t.tasks == 1 && change > 0:
		put(&p.byKey, t.key, t)
	}
}
