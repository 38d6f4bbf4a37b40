package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// viewOf returns a knowledge base that knows the setup's rules, rights and limits, as its loop's would.
func viewOf(setup Setup) *knowledge.View {
	rights := &knowledge.Effectors{Safety: setup.Config.Safety}
	for _, effector := range setup.Config.Effectors {
		rights.List = append(rights.List, effector.Effector)
	}
	for _, c := range setup.Config.Connectors {
		rights.List = append(rights.List, c.Effector)
	}
	view := knowledge.NewView()
	if setup.Rules != nil {
		view.Apply(knowledge.Record{Body: setup.Rules.Record()})
	}
	view.Apply(knowledge.Record{Body: rights})
	return view
}

func examineRights(setup Setup, view *knowledge.View) (findings []finding) {
	_, switchesOff := view.EffectorFor(knowledge.DoPowerOff)
	_, wakes := view.EffectorFor(knowledge.DoPowerOn)
	if switchesOff && !wakes {
		findings = append(findings, finding{
			Check: "wake what is switched off", Detail: "power_off is listed, and power_on is not",
			Fix: "give power_on to a connector or an effector, or not even wake-all can bring a host back",
		})
	}
	if switchesOff && !view.UsesCordons() && slices.ContainsFunc(setup.Config.Connectors, config.Connector.Schedules) {
		findings = append(findings, finding{
			Check: "close a node before it is switched off", Detail: "power_off is listed, and cordon is not",
			Fix: "add cordon and uncordon to the scheduler's `actions`: it lets no other node be switched off",
		})
	}
	if setup.Rules != nil {
		findings = append(findings, examinePlans(program.Of(setup.Rules).Plans, view, neverPlanned(setup.Config)))
	}
	return findings
}

// neverPlanned lists the actions of a cluster's placement that its connector does not have. No task that it
// reports calls for them: a hypervisor, for one, reports none that waits to be installed.
func neverPlanned(settings *config.Config) (actions []string) {
	for _, c := range settings.Connectors {
		offered := func(action string) bool { return slices.Contains(c.Offers, action) }
		actions = append(actions, slices.DeleteFunc(c.Placement.Actions(), offered)...)
	}
	return actions
}

// examinePlans names each action that some plan needs and nobody lists, with the first such plan.
func examinePlans(plans []*program.Plan, view *knowledge.View, unplanned []string) finding {
	const check = "carry out what the rules plan"
	var needed, missing, remote []string
	for _, plan := range plans {
		if plan.Strategy == knowledge.StrategyRemote {
			note := fmt.Sprintf("any listed action that the remote strategy %s asks for (plan %s)", plan.Goal, plan.Name)
			remote = append(remote, note)
			continue
		}
		for _, action := range actionsOf(plan, view.Placement()) {
			if slices.Contains(needed, action) || plan.Strategy != "" && slices.Contains(unplanned, action) {
				continue
			}
			needed = append(needed, action)
			if _, listed := view.EffectorFor(action); !listed {
				missing = append(missing, fmt.Sprintf("%s (plan %s)", action, plan.Name))
			}
		}
	}
	if len(missing) > 0 {
		return finding{
			Check: check, Detail: "nothing lists " + strings.Join(missing, ", "),
			Fix: "add each to the `actions` of a connector or an effector, or its plans are refused",
		}
	}
	return finding{Check: check, Detail: strings.Join(slices.Concat(needed, remote), ", ")}
}

// actionsOf returns those of a plan's own steps, or those that its strategy says it needs.
func actionsOf(plan *program.Plan, placement knowledge.Placement) (actions []string) {
	for _, builtin := range loop.Builtins() {
		if builtin.Name == plan.Strategy {
			return builtin.Needs(placement)
		}
	}
	for _, step := range plan.Steps {
		if step.Waits() {
			continue
		}
		actions = append(actions, step.Do)
		if step.Undo != nil {
			actions = append(actions, step.Undo.Do)
		}
	}
	return actions
}
