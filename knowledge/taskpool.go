package knowledge

import (
	"reflect"
	"sync"
)

// TaskPool lets the views of one log keep one copy of each task between them, where they agree on it.
// That saves memory and changes nothing that a view says. The zero TaskPool is ready, and its views may
// be on different goroutines.
type TaskPool struct {
	mu sync.Mutex
	// latest holds the last row that any view has made for each task.
	latest map[string]*Task
	traits traitPool
}

// NewView is like the function [NewView], for a view that keeps its tasks in the pool.
func (p *TaskPool) NewView() *View {
	view := NewView()
	view.taskPool = p
	return view
}

// share returns the row that a view is to keep: another view's if that is the same, or else its own.
// before is the row that it replaces, or nil. A view never gets that back, since a new row marks a change.
func (p *TaskPool) share(before, after *Task) *Task {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := p.latest[after.Name]
	p.traits.share(after)
	if latest != nil && latest != before && reflect.DeepEqual(latest, after) {
		return latest
	}
	if after.State == TaskFinished {
		delete(p.latest, after.Name)
	} else {
		put(&p.latest, after.Name, after)
		p.traits.count(after, +1)
	}
	if latest != nil {
		p.traits.count(latest, -1)
	}
	return after
}
