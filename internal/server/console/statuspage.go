package console

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

var modeMeans = map[knowledge.Mode]string{
	knowledge.ModeObserve: observing,
	knowledge.ModeApprove: "a plan runs once a person has approved it",
	knowledge.ModeAct:     "plans run by themselves, unless safety.modes says otherwise",
}

// WriteText writes the figures, then what waits for a person, then the rest. It leaves out empty lists.
func (s *Status) WriteText(w io.Writer) error {
	p := page{bufio.NewWriter(w)}
	s.writeFigures(p)
	section(p, "Awaiting approval", s.Awaiting, p.plan)
	section(p, "Orders", ordersFirst(s.Orders), func(o knowledge.HostOrder) { p.line("  %s", DescribeOrder(&o)) })
	section(p, "Migrations", s.Moves, p.move)
	section(p, "Waiting steps", s.Waiting, func(h knowledge.Header) {
		p.line("  %s  %s %s%s", timeline.ShortID(h.ID), h.Name, h.Subject, because(h.Reason))
	})
	section(p, "Tripped actions", s.Tripped, func(t Trip) { p.line("  %s failed too often, and waits until %s", t.Action, clock(t.Until)) })
	section(p, "Hosts set aside", s.SetAside, func(h SetAside) { p.line("  %s: %s", h.Host, h.Reason) })
	section(p, "Keeping hosts on", s.KeptOn, p.keptOn)
	section(p, "Firing", byRule(s.Firing), func(same []knowledge.Header) {
		var subjects []string
		for _, symptom := range same {
			subjects = append(subjects, symptom.Series.Of(symptom.Subject))
		}
		p.line("  %s: %s", same[0].Name, names(subjects))
	})
	section(p, "Latest actions", s.Latest, func(d knowledge.Decision) {
		p.line("  %s  %s  %-8s  %s%s", clock(d.Time), timeline.ShortID(d.ID), d.State, call(d.Name, d.Subject, d.With), because(d.Reason))
	})
	section(p, "Dropped events", s.Dropped, func(d monitor.Drop) { p.line("  %d  %s: %s", d.Events, d.Reason, d.Name) })
	section(p, "Slow sensors", s.SlowSensors, func(r monitor.RuleCounts) {
		p.line("  %s (%s): %s longer than its stale_after", r.Name, r.Place, humantext.Count(r.Gaps, "gap"))
	})
	section(p, "Limits in force", s.Budgets, p.budget)
	return p.Flush()
}

func (s *Status) writeFigures(p page) {
	p.field("mode", "%s, %s", s.Mode, modeMeans[s.Mode])
	if s.Paused != nil {
		p.field("paused", "with %s%s", timeline.OrderName(s.Paused.Order), signature(s.Paused))
	}
	if s.Damaged != "" {
		p.field("log", "%s", s.Damaged)
	}
	if s.Full != "" {
		p.field("log", "events are refused, as %s", s.Full)
	}
	if s.Unreachable > 0 {
		p.field("log", "%s", s.outage())
	}
	if s.Lease != nil {
		p.field("lease", "%s", s.describeLease())
	}
	s.writeHosts(p)
	p.field("lag", "%s", s.describeLag())
	p.saved(s.Saved)
	if s.WouldSave != nil {
		p.estimate(s.WouldSave)
	}
	if a := s.Accuracy; a.Model != nil {
		p.field("accuracy", "power models are %.1f %% off the meters", 100**a.Model)
	}
	if a := s.Accuracy; a.Plans > 0 {
		p.field("accuracy", "%s predicted changes of %.3f kWh, %.3f kWh off the meters",
			humantext.Count(a.Plans, "plan"), a.Predicted, a.Error)
	}
}

func (s *Status) describeLease() string {
	switch {
	case s.Unreachable > 0:
		return "not held by this process"
	case s.Lease.Held:
		return "held by this one, " + s.Lease.Holder
	case s.Lease.Holder != "":
		return "held by " + s.Lease.Holder
	default:
		return "held by no process, so no action is sent"
	}
}

func (s *Status) describeLag() string {
	if s.Unreachable > 0 {
		return "unknown"
	}
	var behind []string
	for _, lag := range s.Lag {
		if lag.Entries > 0 {
			behind = append(behind, fmt.Sprintf("%s %.1f s", lag.Component, lag.Delay))
		}
	}
	return cmp.Or(strings.Join(behind, ", "), "none")
}

func (s *Status) writeHosts(p page) {
	var hosts []string
	for _, state := range slices.Backward(slices.Sorted(maps.Keys(s.Hosts))) {
		hosts = append(hosts, fmt.Sprintf("%d %s", s.Hosts[state], state))
	}
	p.field("hosts", "%s", cmp.Or(strings.Join(hosts, ", "), "none reported"))
	booting := func(name string) bool {
		_, found := slices.BinarySearch(s.Booting, name)
		return found
	}
	if asleep := slices.DeleteFunc(slices.Clone(s.Asleep), booting); len(asleep) > 0 {
		p.field("asleep", "%s", names(asleep))
	}
	if len(s.Booting) > 0 {
		p.field("booting", "%s", names(s.Booting))
	}
	if len(s.Overdue) > 0 {
		p.field("overdue", "%s: should have booted by now", names(s.Overdue))
	}
	if len(s.Silent) > 0 {
		p.field("skipped", "%s: no recent load sample", names(s.Silent))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Uncertain)) {
		p.field("unsure", "%s: %s", name, s.Uncertain[name])
	}
	for _, lack := range s.Short {
		p.field("short", "%s", lack)
	}
}

func figure(value *float64, format, otherwise string) string {
	if value == nil {
		return otherwise
	}
	return fmt.Sprintf(format, *value)
}

// plan lists every step, however many: nobody should approve what they were not shown.
func (p page) plan(plan *knowledge.Plan) {
	p.line("  %s  %s of %s (%s)", timeline.ShortID(plan.ID), plan.Name, plan.Series.Of(plan.Subject),
		cmp.Or(plan.Rule, plan.Reason))
	for i, step := range plan.Steps {
		line := call(step.Do, step.Subject, step.With)
		if terms := step.Terms(); terms != "" {
			line += " (" + terms + ")"
		}
		p.line("    %d. %s", i+1, line)
	}
	for _, price := range timeline.Prices(plan.Prediction) {
		p.line("    modelled, %s", price)
	}
}

func call(action, subject string, with knowledge.Data) string {
	return strings.TrimSpace(action + " " + subject + " " + with.String())
}

// byRule groups symptoms that are in the order of their rules.
func byRule(symptoms []knowledge.Header) (groups [][]knowledge.Header) {
	for _, symptom := range symptoms {
		if len(groups) == 0 || groups[len(groups)-1][0].Name != symptom.Name {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], symptom)
	}
	return groups
}
