package simbridge

import (
	"errors"
	"iter"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Why a host cannot take a task. They carry no names, since searches meet them by the million.
var (
	errUnusable = errors.New("the host is unusable")
	errPinned   = errors.New("the task may not move now")
	errThere    = errors.New("the task is there already")
	errTaint    = errors.New("the host has a taint that the task does not tolerate")
	errLabel    = errors.New("the host lacks a label that the task requires")
	errBarred   = errors.New("the task is barred from the host")
	errApart    = errors.New("the host has a task that this one must be apart from")
	errReplica  = errors.New("the host would have too many replicas of the task's service")
	errMemory   = errors.New("the host lacks the memory")
	errResource = errors.New("the host has too little of a resource that the task uses")
)

// Constrained reports whether the task asks more of a host than memory.
func (t *Task) Constrained() bool {
	return t.Apart != "" || t.Service != "" || len(t.Requires) > 0 || len(t.Barred) > 0 || len(t.Uses) > 0
}

// MayJoin reports whether the task may be put on a host that has some others.
func (t *Task) MayJoin(others []*Task) bool {
	return !slices.ContainsFunc(others, t.mustBeApartFrom) && !t.crowdsService(others)
}

func (t *Task) mustBeApartFrom(other *Task) bool {
	return t.Apart != "" && t != other && knowledge.ShareGroup(t.Apart, other.Apart)
}

// crowdsService reports whether a move to some tasks' host would bring too many replicas together.
// A waiting task may join any number.
func (t *Task) crowdsService(others []*Task) bool {
	if t.service == nil || t.Host == nil {
		return false
	}
	_, mostPerHost := t.Replicas()
	return t.ReplicasAmong(others) >= mostPerHost
}

// Replicas returns how many replicas of the task's service have a host, and how many may share one.
func (t *Task) Replicas() (placed, mostPerHost int) {
	if t.service == nil {
		return 0, 0
	}
	mostPerHost = knowledge.MostReplicasPerHost(t.service.placed)
	if t.MostPerHost > 0 {
		mostPerHost = min(mostPerHost, t.MostPerHost)
	}
	return t.service.placed, mostPerHost
}

// ReplicasAmong counts the tasks that belong to this one's service.
func (t *Task) ReplicasAmong(tasks []*Task) (count int) {
	if t.service == nil {
		return 0
	}
	for _, other := range tasks {
		if other.service == t.service {
			count++
		}
	}
	return count
}

// service counts the replicas of one, and those of them that had a host before any change was applied.
type service struct {
	tasks, placed int
	// listing is the last of the model's [Model.FirstReplicas] that has met it.
	listing int
}

// FirstReplicas yields the first task of each service on some hosts. It must not be called again meanwhile.
func (m *Model) FirstReplicas(hosts []*Host) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		m.listings++
		for _, host := range hosts {
			for _, task := range host.Tasks {
				if task.service == nil || task.service.listing == m.listings {
					continue
				}
				task.service.listing = m.listings
				if !yield(task) {
					return
				}
			}
		}
	}
}

func (s *service) count(task *Task, change int) {
	s.tasks += change
	if task.Host != nil {
		s.placed += change
	}
}

// Needs returns what the task holds on its host.
func (t *Task) Needs() knowledge.Resources {
	return knowledge.Resources{Memory: t.Memory, Named: t.Uses}
}

// Admits returns why the host, once on, could not take the task, or nil.
func (h *Host) Admits(task *Task) error {
	switch {
	case h.Unusable != "" || task.Host != nil && task.Host.Unusable != "":
		return errUnusable
	case task.Pinned != "":
		return errPinned
	case task.Host == h:
		return errThere
	}
	resource, lacking := task.Needs().Lacking(h.Free())
	switch {
	case lacking && resource == knowledge.ResourceMemory:
		return errMemory
	case lacking:
		return errResource
	case h.missingToleration(task) != "":
		return errTaint
	case h.missingLabel(task) != nil:
		return errLabel
	case h.bars(task):
		return errBarred
	case h.hasTaskToAvoid(task):
		return errApart
	case task.crowdsService(h.Tasks):
		return errReplica
	default:
		return nil
	}
}

// hasTaskToAvoid reports whether the host has a task that this one must be apart from.
func (h *Host) hasTaskToAvoid(task *Task) bool {
	if task.Apart == "" {
		return false
	}
	if !h.groupedKnown {
		h.grouped = h.grouped[:0]
		for _, other := range h.Tasks {
			if other.Apart != "" {
				h.grouped = append(h.grouped, other)
			}
		}
		h.groupedKnown = true
	}
	return slices.ContainsFunc(h.grouped, task.mustBeApartFrom)
}

// missingToleration returns the first toleration that the task needs here and lacks, or "".
func (h *Host) missingToleration(task *Task) string {
	for _, toleration := range h.Tolerations {
		if _, has := task.Labels[toleration]; !has {
			return toleration
		}
	}
	return ""
}

// missingLabel returns the first label that the task requires and the host lacks, or nil.
func (h *Host) missingLabel(task *Task) *knowledge.Label {
	for i, required := range task.Requires {
		if h.Labels[required.Name] != required.Value {
			return &task.Requires[i]
		}
	}
	return nil
}

// Suits reports whether the host's labels and taints, and the task's bars, allow it there, whatever else is on it.
func (h *Host) Suits(task *Task) bool {
	return h.missingToleration(task) == "" && h.missingLabel(task) == nil && !h.bars(task)
}

func (h *Host) bars(task *Task) bool { return len(task.Barred) > 0 && task.Barred[h.Name] != "" }

// Tainted reports whether the host takes only tasks that tolerate it.
func (h *Host) Tainted() bool { return len(h.Tolerations) > 0 }

// Whole returns what the host has for tasks when it is empty.
func (h *Host) Whole() knowledge.Resources {
	return knowledge.Resources{Memory: h.MemoryLimit(), Named: h.Allocatable}
}

// Booked returns the greatest share that its tasks hold of any of the host's resources.
func (h *Host) Booked() float64 {
	if h.bookedKnown {
		return h.booked
	}
	var buffer [8]knowledge.Amount
	held := knowledge.Resources{Memory: h.Held, Named: buffer[:0]}
	for i, free := range h.Free().Named {
		held.Named = append(held.Named, h.Allocatable[i])
		held.Named[i].Quantity -= free.Quantity
	}
	h.booked = held.ShareOf(h.Whole())
	h.bookedKnown = true
	return h.booked
}

// Free returns what the host's tasks leave. Its list is the host's own, and lasts until they change.
func (h *Host) Free() knowledge.Resources {
	// A search asks thousands of times between two changes, so the count is kept.
	if len(h.free.Named) < len(h.Allocatable) {
		h.free.Named = append(h.free.Named, h.Allocatable...)
		for _, task := range h.Tasks {
			h.free.Take(task.Needs())
		}
	}
	return knowledge.Resources{Memory: h.MemoryLimit() - h.Held, Named: h.free.Named}
}

// hold puts a task at a place in the host's list.
func (h *Host) hold(task *Task, at int) {
	h.Tasks = slices.Insert(h.Tasks, at, task)
	h.free.Take(task.Needs())
	h.bookedKnown = false
	h.groupedKnown = h.groupedKnown && task.Apart == ""
}

// release takes the task at a place off the host's list.
func (h *Host) release(at int) {
	task := h.Tasks[at]
	h.Tasks = slices.Delete(h.Tasks, at, at+1)
	h.bookedKnown = false
	h.groupedKnown = h.groupedKnown && task.Apart == ""
	for i, free := range h.free.Named {
		if free.Quantity < 0 { // the count stops at a floor, so it may not have taken all
			h.forgetCounts()
			return
		}
		h.free.Named[i].Quantity += task.Uses.Of(free.Resource)
	}
}

func (h *Host) forgetCounts() {
	h.free.Named = h.free.Named[:0]
	h.bookedKnown = false
	h.groupedKnown = false
}

// ShareOf returns the greatest share that the task takes of any resource of an empty host.
func (t *Task) ShareOf(host *Host) float64 {
	if t.sharedIn != host.size {
		t.sharedIn = host.size
		t.share = t.Needs().ShareOf(host.Whole())
	}
	return t.share
}
