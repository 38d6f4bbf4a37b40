package knowledge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Constraints are what a task's labels ask of placement. Every round needs those of every task, so
// the view reads them once, when the task is reported.
type Constraints struct {
	// Pinned, Apart and Service are the values of [LabelPinned], [LabelApart] and [LabelService].
	Pinned, Apart, Service string
	// MostPerHost is that of [LabelMostPerHost], or 0 if there is none.
	MostPerHost int
	// Requires are the labels that its host must have, sorted by name.
	Requires []Label
	// Barred holds, by host, why it may not be moved there.
	Barred map[string]string

	// groups are those that Apart names.
	groups []string
	// protected is the value of [LabelProtected].
	protected string
	// restarts says that it would be started elsewhere if its host were lost.
	restarts bool
	// kind is the same for tasks that would need the same of a host after such a loss.
	kind unique.Handle[string]
}

// Label is one label with its value.
type Label struct{ Name, Value string }

var unconstrained = &Constraints{restarts: true, kind: unique.Make("")}

// ConstraintsOf reads a task's labels. The result must not be changed.
func ConstraintsOf(labels map[string]string, uses Amounts) *Constraints {
	if len(labels)+len(uses) == 0 {
		return unconstrained
	}
	c := &Constraints{Pinned: labels[LabelPinned], Apart: labels[LabelApart], Service: labels[LabelService]}
	c.groups = strings.FieldsFunc(c.Apart, func(r rune) bool { return r == ',' })
	c.protected = labels[LabelProtected]
	c.restarts = c.Pinned == "" || labels[LabelRestarts] == "true"
	if text, given := labels[LabelMostPerHost]; given {
		most, _ := strconv.Atoi(text) // one that is no number is as strict as can be
		c.MostPerHost = max(most, 1)
	}
	var asks []string
	for name, value := range labels {
		required, requires := strings.CutPrefix(name, LabelRequires)
		if requires {
			c.Requires = append(c.Requires, Label{required, value})
		}
		barred, bars := strings.CutPrefix(name, LabelBarred)
		if bars {
			put(&c.Barred, barred, cmp.Or(value, "a label says so"))
			asks = append(asks, name)
		}
		if requires && !isPreference(required) || strings.HasPrefix(name, LabelTolerates) {
			asks = append(asks, pairKey(name, value))
		}
	}
	for _, need := range uses {
		asks = append(asks, need.Resource)
	}
	slices.SortFunc(c.Requires, func(a, b Label) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(asks)
	c.kind = unique.Make(strings.Join(asks, "\x00"))
	return c
}

// ShareGroup reports whether two values of [LabelApart] have a group in common.
func ShareGroup(a, b string) bool {
	if a == "" || b == "" || a == b {
		return a != "" && b != ""
	}
	if !strings.Contains(a, ",") && !strings.Contains(b, ",") {
		return false
	}
	for group := range strings.SplitSeq(a, ",") {
		for other := range strings.SplitSeq(b, ",") {
			if group == other && group != "" {
				return true
			}
		}
	}
	return false
}

// overlap reports whether two lists of groups have one in common.
func overlap(some, others []string) bool {
	for _, group := range some {
		if slices.Contains(others, group) {
			return true
		}
	}
	return false
}

// isPreference reports whether a required label binds only a task's moves.
func isPreference(hostLabel string) bool { return strings.HasPrefix(hostLabel, LabelPreferred) }

// Constraints returns what the task's labels ask. It must not be changed.
func (t *Task) Constraints() *Constraints {
	if t.traits == nil {
		return ConstraintsOf(t.Labels, t.Uses)
	}
	return t.traits.constraints
}

// TolerationsFor returns, in order, the labels that a task needs on a host with these labels, one for
// each taint. It is never nil.
func TolerationsFor(labels map[string]string) []string {
	tolerations := []string{}
	for name := range labels {
		if taint, ok := strings.CutPrefix(name, LabelTaint); ok {
			tolerations = append(tolerations, LabelTolerates+taint)
		}
	}
	slices.Sort(tolerations)
	return tolerations
}

// Tolerations returns [TolerationsFor] the host's labels. It must not be changed.
func (h *Host) Tolerations() []string {
	if h.tolerations == nil {
		return TolerationsFor(h.Labels)
	}
	return h.tolerations
}
