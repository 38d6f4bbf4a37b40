package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

// HostAnswer says why a host is in its state, above all why it is still on.
type HostAnswer struct {
	Name    string              `json:"name"`
	State   knowledge.HostState `json:"state"`
	Since   time.Time           `json:"since"`
	Reasons []string            `json:"reasons"`
	// Cited has the same reasons with their decisions apart, for the page to link to.
	Cited []Reason `json:"-"`
	// Model is nil until a sensor has described its hardware.
	Model *HostModel `json:"model,omitempty"`
	// Orders are the last of each kind for it, ended ones too.
	Orders []knowledge.HostOrder `json:"orders,omitempty"`
}

// HostUnknown stands for the state of a host that no sensor has reported, or that may no longer be on.
const HostUnknown knowledge.HostState = "unknown"

// StateOf returns the state that people are shown. A host is booting from when the loop wakes it,
// since most sensors say nothing new of it until it is up.
func StateOf(host *knowledge.Host) knowledge.HostState {
	if _, booting := host.BootDue(); booting {
		return knowledge.HostBooting
	}
	if host.State == knowledge.HostOn && host.Labels[knowledge.LabelUncertain] != "" {
		return HostUnknown
	}
	return cmp.Or(host.State, HostUnknown)
}

// Reason is one line of a [HostAnswer].
type Reason struct {
	Text string `json:"text"`
	// Decision is the plan that it speaks of, if there is one. Time is zero while that is under way.
	Decision knowledge.ID `json:"decision,omitempty"`
	Time     time.Time    `json:"time,omitzero"`
}

// String ends the text with what it takes to ask for the decision.
func (r Reason) String() string {
	switch {
	case r.Decision == "":
		return r.Text
	case r.Time.IsZero():
		return fmt.Sprintf("%s (%s)", r.Text, timeline.ShortID(r.Decision))
	default:
		return fmt.Sprintf("%s (%s, %s)", r.Text, timeline.ShortID(r.Decision), clock(r.Time))
	}
}

type reasons []Reason

func (r *reasons) add(holds bool, format string, args ...any) {
	r.cite(holds, Reason{Text: fmt.Sprintf(format, args...)})
}

func (r *reasons) cite(holds bool, reason Reason) {
	if holds && reason.Text != "" {
		*r = append(*r, reason)
	}
}

func (p *hostPast) answer(view *knowledge.View, host *knowledge.Host, now time.Time) *HostAnswer {
	answer := &HostAnswer{Name: host.Name, State: StateOf(host), Since: host.Since, Model: modelOf(view, host)}
	answer.Orders = ordersOf(host)
	found := reasons{}
	withdrawn := view.Standing(host, now).Withdrawal()
	found.add(withdrawn.Blocks(), "%s", withdrawn.Reason)
	alone := view.Standing(host, now).TakenOver()
	found.add(alone.Blocks(), "it is left alone: %s", alone.Reason)
	doubt := view.Standing(host, now).Uncertainty()
	found.add(doubt.Blocks(), "%s", doubt.Reason)
	switch answer.State {
	case knowledge.HostOn:
		p.whyOn(&found, view, host, now)
	case knowledge.HostBooting:
		answer.Since = cmp.Or(host.Woken, host.Since)
		p.whyBooting(&found, host, now)
	default:
		p.whyDown(&found, view, host, now)
	}
	answer.Cited = found
	answer.Reasons = make([]string, len(found))
	for i, reason := range found {
		answer.Reasons[i] = reason.String()
	}
	return answer
}

func (p *hostPast) whyBooting(found *reasons, host *knowledge.Host, now time.Time) {
	found.cite(!host.Woken.IsZero(), p.whySwitched(knowledge.DoPowerOn, "the loop is waking it"))
	due, _ := host.BootDue()
	if host.Overdue(now) {
		found.add(true, "it has been overdue since %s, so no work waits for it while another can be woken", clock(due))
	} else {
		found.add(true, "it is overdue if it is not on by %s", clock(due))
	}
}

func (p *hostPast) whyDown(found *reasons, view *knowledge.View, host *knowledge.Host, now time.Time) {
	found.cite(host.Sleep != "", p.whySwitched(knowledge.DoPowerOff, "the loop switched it off"))
	found.add(host.SetAside != "", "it is set aside, as it did not wake: %s", host.SetAside)
	wear := view.Standing(host, now).Wear()
	found.add(wear.Blocks(), "it may not be woken until %s: %s", wear.Until.Format(time.RFC3339), wear.Reason)
}

func (p *hostPast) whyOn(found *reasons, view *knowledge.View, host *knowledge.Host, now time.Time) {
	standing := view.Standing(host, now)
	held := view.Occupancy(host.Name)
	found.add(modeOf(view) == knowledge.ModeObserve, "the loop only observes, and changes nothing")
	found.add(view.Halted(), "the loop is paused%s", signature(view.Paused()))
	found.add(view.Paused() != nil && !view.Halted(), "shrinking is paused%s", signature(view.Paused()))
	found.add(standing.Protection().Blocks(), "%s", standing.Protection().Reason)
	found.add(host.Hardware == nil, "no sensor has described its hardware, so no strategy plans for it")
	found.add(standing.Silent(), "it has no recent load sample")
	found.add(held.Tasks > 0, "it holds %s", humantext.Count(held.Tasks, "task"))
	found.add(held.Cores > 0, "jobs hold %s of it", humantext.Count(held.Cores, "core"))
	if underWay := plansToSwitchOff(view, host.Name); len(underWay) > 0 {
		*found = append(*found, underWay...)
		return
	}
	// No limit matters to a host that would stay on without it, and a silent one has been named.
	var limit knowledge.Obstacle
	if !standing.Protection().Blocks() && !standing.LeftAlone().Blocks() && !standing.Silent() {
		limit = view.PlanningLimits(now).SwitchOff(host, nil, nil)
	}
	saysTheSame := func(given Reason) bool { return given.Text != "" && strings.HasSuffix(p.spared.Reason, given.Text) }
	repeats := slices.ContainsFunc(*found, saysTheSame) || saysTheSame(Reason{Text: limit.Reason})
	found.cite(!repeats && !p.isMoot(view), p.whySpared(host))
	found.add(limit.Blocks(), "a limit keeps it on%s: %s", until(limit.Until), limit.Reason)
	found.add(len(*found) == 0, "no plan to switch it off is under way; the rules say why")
	found.cite(p.isAwakeByLoop(host), p.whySwitched(knowledge.DoPowerOn, "the loop woke it"))
}

func until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return " until " + clock(end)
}

func plansToSwitchOff(view *knowledge.View, host string) (found []Reason) {
	for plan := range view.Plans() {
		if !slices.ContainsFunc(plan.Steps, func(s knowledge.Step) bool { return s.Do == knowledge.DoPowerOff && s.Subject == host }) {
			continue
		}
		progress := "is under way"
		if view.Awaits(plan.ID) {
			progress = "awaits approval"
		}
		for _, step := range plan.Steps {
			if action := view.Action(step.ID); action != nil && action.State == knowledge.Waiting {
				progress = fmt.Sprintf("waits at %s %s: %s", step.Do, step.Subject, action.Reason)
				break
			}
		}
		found = append(found, Reason{Text: "a plan to switch it off " + progress, Decision: plan.ID})
	}
	return found
}
