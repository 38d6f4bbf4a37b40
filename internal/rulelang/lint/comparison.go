package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// checkComparisons warns of each comparison in a condition whose constant is a slip.
func (r rule) checkComparisons(key string, condition shape, event *program.Event) {
	r.checkStates(key, condition, event)
	r.checkBounds(key, condition, true)
	for _, leaf := range comparisons(condition) {
		r.checkName(key, leaf)
	}
}

// checkBounds warns of a comparison that can never come out as the condition wants it.
func (r rule) checkBounds(key string, part shape, want bool) {
	for _, inner := range part.Parts {
		r.checkBounds(key, inner, want != (part.Form == expression.Not))
	}
	bounds := part.Quantity.Bounds
	limit, isNumber := part.Limit.Number()
	if bounds == nil || !isNumber {
		return
	}
	canBe := [3]bool{bounds.Low < limit, bounds.Low <= limit && limit <= bounds.High, limit < bounds.High}
	for order, possible := range canBe {
		if possible && part.Outcomes[order] == want {
			return
		}
	}
	at := r.Get(key).Place.Inside(part.Offset)
	r.report(at, "this test of %s is never %v, since %s", part.Quantity.Text, want, bounds.Reason)
}

// namePattern matches a wildcard, or a range as in node[01-16].
var namePattern = regexp.MustCompile(`\*|\[\d+[-,][\d,-]+\]`)

// checkName warns of a subject or a label that is compared with text which it will never equal.
func (r rule) checkName(key string, leaf shape) {
	text, isText := leaf.Limit.Text()
	quantity := leaf.Quantity.Text
	at := r.Get(key).Place.Inside(leaf.Offset)
	label, isLabel := strings.CutPrefix(quantity, "labels.")
	isName := isLabel || slices.Contains([]string{"subject", "host.name", "task.host"}, quantity)
	if !isText || !isName || leaf.Outcomes[0] != leaf.Outcomes[2] {
		return
	}
	values := r.linter.labels.values[label]
	if slices.Contains(values, text) {
		return
	}
	if namePattern.MatchString(text) {
		r.report(at, "%.60q is compared letter by letter, not as a pattern: use matches or startsWith", text)
	} else if meant := suggest.Misspelt(text, firstFew(values)); isLabel && meant != "" {
		r.report(at, "no subject in topology has the %s %.60q (try %q)", label, text, meant)
	}
}

var (
	hostStates = []string{
		string(knowledge.HostOn), string(knowledge.HostBooting), string(knowledge.HostStopping),
		string(knowledge.HostOff), string(knowledge.HostFailed),
	}
	jobStates = []string{
		string(knowledge.JobWaiting), string(knowledge.JobStarting),
		string(knowledge.JobRunning), string(knowledge.JobFinished),
	}
	taskStates = []string{
		string(knowledge.TaskWaiting), string(knowledge.TaskStopped),
		string(knowledge.TaskRunning), string(knowledge.TaskFinished),
	}
)

// checkStates warns of a comparison with a state that no host, task or job is ever in.
func (r rule) checkStates(key string, condition shape, event *program.Event) {
	for _, leaf := range comparisons(condition) {
		var states []string
		switch name := leaf.Quantity.Text; {
		case name == "host.state":
			states = hostStates
		case name == "data.state" && event.Type == knowledge.EventHost:
			states = append(slices.Clip(hostStates), string(knowledge.HostRemoved))
		case name == "data.state" && event.Type == knowledge.EventJob:
			states = jobStates
		case name == "task.state", name == "data.state" && event.Type == knowledge.EventTask:
			states = taskStates
		}
		if state, _ := leaf.Limit.Text(); states != nil && !slices.Contains(states, state) {
			at := r.Get(key).Place.Inside(leaf.Offset)
			r.report(at, "%s is never %.60q%s", leaf.Quantity.Text, state, suggest.For(state, states))
		}
	}
}
