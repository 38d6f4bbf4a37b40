package simbridge

import (
	"errors"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

// Why a host cannot take a task. They carry no names, since searches meet them by the million.
var (
	errUnusable = errors.New("the host is unusable")
	errPinned   = errors.New("the task may not move now")
	errThere    = errors.New("the task is there already")
	errMemory   = errors.New("the host lacks the memory")
	errLabel    = errors.New("the host lacks a label that the task requires")
	errApart    = errors.New("the host has a task that this one must be apart from")
)

// constraints are a task's labels as placement reads them.
type constraints struct {
	apart    string
	requires [][2]string
}

func constraintsOf(labels map[string]string) (c constraints) {
	for name, value := range labels {
		if wanted, ok := strings.CutPrefix(name, knowledge.LabelRequires); ok {
			c.requires = append(c.requires, [2]string{wanted, value})
		}
	}
	c.apart = labels[knowledge.LabelApart]
	return c
}

// Choosy reports whether labels limit where the task may go.
func (t *Task) Choosy() bool { return t.apart != "" || len(t.requires) > 0 }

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
	case !task.Choosy():
		return nil
	case slices.ContainsFunc(task.requires, func(label [2]string) bool { return h.Labels[label[0]] != label[1] }):
		return errLabel
	case task.apart != "" && slices.ContainsFunc(h.Tasks, func(other *Task) bool { return other.apart == task.apart }):
		return errApart
	default:
		return nil
	}
}
