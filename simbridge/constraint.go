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
}

type label struct{ name, value string }

type amount struct {
	resource string
	size     float64
}

func constraintsOf(labels map[string]string) constraints {
	c := constraints{apart: labels[knowledge.LabelApart], requires: below(knowledge.LabelRequires, labels)}
	c.uses = amounts(below(knowledge.LabelUses, labels))
	return c
}

func termsOf(labels map[string]string) hostTerms {
	terms := hostTerms{capacities: amounts(below(knowledge.LabelCapacity, labels))}
	for _, taint := range below(knowledge.LabelTaint, labels) {
		terms.tolerations = append(terms.tolerations, knowledge.LabelTolerates+taint.name)
	}
	return terms
}

// below returns the labels that have a prefix, without it.
func below(prefix string, labels map[string]string) (found []label) {
	for name, value := range labels {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found = append(found, label{rest, value})
		}
	}
	slices.SortFunc(found, func(a, b label) int { return cmp.Compare(a.name, b.name) })
	return found
}

// amounts makes NaN of what is no number, which then neither fits nor has room.
func amounts(labels []label) []amount {
	found := make([]amount, len(labels))
	for i, l := range labels {
		size, err := strconv.ParseFloat(l.value, 64)
		if err != nil {
			size = math.NaN()
		}
		found[i] = amount{l.name, size}
	}
	return found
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
	return slices.IndexFunc(task.uses, func(wanted amount) bool {
		free := sizeOf(wanted.resource, h.capacities)
		for _, other := range h.Tasks {
			free -= sizeOf(wanted.resource, other.uses)
		}
		return !(wanted.size <= free)
	})
}
