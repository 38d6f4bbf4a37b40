package simbridge

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// Why a host cannot take a task. They carry no names, since searches meet them by the million.
var (
	errUnusable = errors.New("the host is unusable")
	errPinned   = errors.New("the task may not move now")
	errThere    = errors.New("the task is there already")
	errMemory   = errors.New("the host lacks the memory")
	errTaint    = errors.New("the host has a taint that the task does not tolerate")
	errLabel    = errors.New("the host lacks a label that the task requires")
	errApart    = errors.New("the host has a task that this one must be apart from")
	errResource = errors.New("the host has too little of a resource that the task uses")
)

// constraints are a task's labels as placement reads them. Each list is sorted by name.
type constraints struct {
	apart    string
	requires []label
	uses     []amount
}

// hostTerms are a host's.
type hostTerms struct {
	// tolerations are the labels that a task needs, one for each taint.
	tolerations []string
	capacities  []amount
	// left is what its tasks leave of each resource that has been asked about since they changed.
	left []amount
}

type label struct{ name, value string }

type amount struct {
	resource string
	size     float64
}

func constraintsOf(labels map[string]string) (c constraints) {
	for name, value := range labels {
		if resource, ok := strings.CutPrefix(name, knowledge.LabelUses); ok {
			c.uses = append(c.uses, amountOf(resource, value))
		} else if required, ok := strings.CutPrefix(name, knowledge.LabelRequires); ok {
			c.requires = append(c.requires, label{required, value})
		} else if name == knowledge.LabelApart {
			c.apart = value
		}
	}
	slices.SortFunc(c.requires, func(a, b label) int { return cmp.Compare(a.name, b.name) })
	slices.SortFunc(c.uses, func(a, b amount) int { return cmp.Compare(a.resource, b.resource) })
	return c
}

func termsOf(labels map[string]string) (terms hostTerms) {
	for name, value := range labels {
		if resource, ok := strings.CutPrefix(name, knowledge.LabelCapacity); ok {
			terms.capacities = append(terms.capacities, amountOf(resource, value))
		} else if taint, ok := strings.CutPrefix(name, knowledge.LabelTaint); ok {
			terms.tolerations = append(terms.tolerations, knowledge.LabelTolerates+taint)
		}
	}
	slices.Sort(terms.tolerations)
	return terms
}

// amountOf makes NaN of what is no number, which then neither fits nor has room.
func amountOf(resource, text string) amount {
	size, err := strconv.ParseFloat(text, 64)
	if err != nil {
		size = math.NaN()
	}
	return amount{resource, size}
}

func sizeOf(resource string, among []amount) float64 {
	for _, a := range among {
		if a.resource == resource {
			return a.size
		}
	}
	return 0
}

// Choosy reports whether labels limit where the task may go.
func (t *Task) Choosy() bool { return t.apart != "" || len(t.requires)+len(t.uses) > 0 }

// Admits returns why the host, once on, could not take the task, or nil.
func (h *Host) Admits(task *Task) error {
	switch {
	case h.Unusable != "" || task.Host != nil && task.Host.Unusable != "":
		return errUnusable
	case task.Pinned != "":
		return errPinned
	case task.Host == h:
		return errThere
	case h.Memory != 0 && h.Held+task.Memory > h.Memory:
		return errMemory
	case h.untolerated(task) >= 0:
		return errTaint
	case !task.Choosy():
		return nil
	case h.lacking(task) >= 0:
		return errLabel
	case task.apart != "" && slices.ContainsFunc(h.Tasks, func(other *Task) bool { return other.apart == task.apart }):
		return errApart
	case h.short(task) >= 0:
		return errResource
	default:
		return nil
	}
}

// These three return the place of the first item in its list that keeps the task off the host, or -1.

func (h *Host) untolerated(task *Task) int {
	return slices.IndexFunc(h.tolerations, func(name string) bool { _, has := task.Labels[name]; return !has })
}

func (h *Host) lacking(task *Task) int {
	return slices.IndexFunc(task.requires, func(l label) bool { return h.Labels[l.name] != l.value })
}

func (h *Host) short(task *Task) int {
	return slices.IndexFunc(task.uses, func(wanted amount) bool { return !(wanted.size <= h.free(wanted.resource)) })
}

// free remembers its answer, since a search asks thousands of times between two changes.
func (h *Host) free(resource string) float64 {
	for _, known := range h.left {
		if known.resource == resource {
			return known.size
		}
	}
	size := sizeOf(resource, h.capacities)
	for _, task := range h.Tasks {
		size -= sizeOf(resource, task.uses)
	}
	h.left = append(h.left, amount{resource, size})
	return size
}

func (h *Host) setTasks(tasks []*Task) { h.Tasks, h.left = tasks, h.left[:0] }
