package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// HostAnswer says why a host is in its state, above all why it is still on.
type HostAnswer struct {
	Name    string              `json:"name"`
	State   knowledge.HostState `json:"state"`
	Since   time.Time           `json:"since"`
	Reasons []string            `json:"reasons"`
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

// hostPast holds the last answer to a request about a host, and the last attempts to switch it.
type hostPast struct {
	name                    string
	plan, powerOn, powerOff knowledge.Decision
	// reserve is the last plan by which the reserve woke it.
	reserve knowledge.Decision
}

func (p *hostPast) hear(d knowledge.Decision) {
	switch {
	case d.Subject != p.name:
	case d.Kind == knowledge.KindPlan && d.Name == planner.ReservePlan:
		if d.State == knowledge.Planned { // its later states have other reasons
			p.reserve = d
		}
	case d.Kind == knowledge.KindPlan:
		p.plan = d
	case d.Kind == knowledge.KindAction && d.Name == knowledge.DoPowerOn:
		p.powerOn = d
	case d.Kind == knowledge.KindAction && d.Name == knowledge.DoPowerOff:
		p.powerOff = d
	}
}

// wakeReason says what the reserve lacked, if that is why the host was last woken.
func (p *hostPast) wakeReason() string {
	if p.reserve.ID == "" || p.powerOn.Cause != p.reserve.ID {
		return ""
	}
	return " for the reserve" + because(p.reserve.Reason)
}

// reasons are the lines of a [HostAnswer].
type reasons []string

func (r *reasons) add(holds bool, format string, args ...any) {
	if holds {
		*r = append(*r, fmt.Sprintf(format, args...))
	}
}

func (p *hostPast) answer(view *knowledge.View, host *knowledge.Host, now time.Time) *HostAnswer {
	answer := &HostAnswer{Name: host.Name, State: StateOf(host), Since: host.Since}
	found := reasons{}
	alone := view.Standing(host, now).LeftAlone()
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
	answer.Reasons = found
	return answer
}

func (p *hostPast) whyBooting(found *reasons, host *knowledge.Host, now time.Time) {
	found.add(!host.Woken.IsZero(), "the loop is waking it%s%s", reference(p.powerOn), p.wakeReason())
	due, _ := host.BootDue()
	if host.Overdue(now) {
		found.add(true, "it has been overdue since %s, so no work waits for it while another can be woken", clock(due))
	} else {
		found.add(true, "it is overdue if it is not on by %s", clock(due))
	}
}

func (p *hostPast) whyDown(found *reasons, view *knowledge.View, host *knowledge.Host, now time.Time) {
	found.add(host.Sleep != "", "the loop switched it off%s", reference(p.powerOff))
	found.add(host.SetAside != "", "it is set aside, as it did not wake: %s", host.SetAside)
	wear := view.Standing(host, now).Wear()
	found.add(wear.Blocks(), "it may not be woken until %s: %s", wear.Until.Format(time.RFC3339), wear.Reason)
}

func (p *hostPast) whyOn(found *reasons, view *knowledge.View, host *knowledge.Host, now time.Time) {
	standing := view.Standing(host, now)
	held := view.Occupancy(host.Name)
	found.add(modeOf(view) == knowledge.ModeObserve, "the loop only observes, and changes nothing")
	found.add(view.Paused() != nil, "the loop is paused%s", signature(view.Paused()))
	found.add(standing.Protection().Blocks(), "it is protected")
	found.add(host.Hardware == nil, "no sensor has described its hardware, so no strategy plans for it")
	found.add(standing.Silent(), "it has no recent load sample")
	found.add(held.Tasks > 0, "it holds %s", count(held.Tasks, "task"))
	found.add(held.Cores > 0, "jobs hold %s of it", count(held.Cores, "core"))
	if underWay := plansToSwitchOff(view, host.Name); len(underWay) > 0 {
		*found = append(*found, underWay...)
		return
	}
	for _, last := range []knowledge.Decision{p.plan, p.powerOff} {
		sinceOn := last.ID != "" && !last.Time.Before(host.Since)
		ended := sinceOn && last.State != knowledge.Planned && last.State != knowledge.Done
		found.add(ended, "the last %s %s ended as %s%s%s",
			last.Kind, last.Name, last.State, reference(last), because(last.Reason))
	}
	// No limit matters to a host that would stay on without it, and a silent one has been named.
	if !standing.Protection().Blocks() && !standing.LeftAlone().Blocks() && !standing.Silent() {
		limit := view.PlanningLimits(now).SwitchOff(host, nil, nil)
		found.add(limit.Blocks(), "a limit keeps it on%s: %s", until(limit.Until), limit.Reason)
	}
	found.add(len(*found) == 0, "no plan to switch it off has been made; the rules say why")
	woken := p.powerOn.State == knowledge.Done && p.powerOn.Time.After(p.powerOff.Time)
	found.add(woken, "the loop woke it%s%s", reference(p.powerOn), p.wakeReason())
}

func until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return " until " + clock(end)
}

func plansToSwitchOff(view *knowledge.View, host string) (found []string) {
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
		found = append(found, fmt.Sprintf("plan %s, to switch it off, %s", timeline.ShortID(plan.ID), progress))
	}
	return found
}

func reference(d knowledge.Decision) string {
	if d.ID == "" {
		return ""
	}
	return fmt.Sprintf(" (%s, %s)", timeline.ShortID(d.ID), clock(d.Time))
}
