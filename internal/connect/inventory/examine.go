package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// Examination is what was found about one connector, or about how they fit together.
type Examination struct {
	// Connector is empty for the latter.
	Connector string
	Findings  []connector.Finding
}

// Examine tests each connector's connection and rights, and changes nothing.
func (inv *Inventory) Examine(ctx context.Context) (all []Examination) {
	var nodes []connector.Node
	if inv.surveyor != nil {
		findings := inv.surveyor.Examine(ctx, nil, inv.surveyorMember.Actions)
		// After a failure, a survey would only wait for its timeout.
		if !slices.ContainsFunc(findings, connector.Finding.StopsSurvey) {
			var err error
			nodes, err = inv.Nodes(ctx)
			findings = append(findings, connector.Outcome("survey the cluster", fmt.Sprint("nodes: ", len(nodes)), err,
				"the loop plans nothing until this works: see that the cluster answers, and has nodes"))
		}
		all = append(all, Examination{inv.surveyorMember.Name, findings})
	}
	for _, m := range inv.members {
		if m != inv.surveyorMember {
			hosts := append(m.named(), nodesWhere(nodes, func(n connector.Node) bool { return m.serves(n.Name) })...)
			slices.Sort(hosts)
			all = append(all, Examination{m.Name, m.link.Examine(ctx, slices.Compact(hosts), m.Actions)})
		}
	}
	if gaps := inv.gaps(nodes); len(gaps) > 0 {
		all = append(all, Examination{Findings: gaps})
	}
	return all
}

func (inv *Inventory) gaps(nodes []connector.Node) (findings []connector.Finding) {
	note := func(check, fix string, lacks func(connector.Node) bool) {
		const shown = 5
		if names := nodesWhere(nodes, lacks); len(names) > 0 {
			some := strings.Join(names[:min(len(names), shown)], ", ")
			detail := fmt.Sprintf("missing for %d of %d, such as %s", len(names), len(nodes), some)
			findings = append(findings, connector.Finding{Check: check, Detail: detail, Fix: fix, Minor: true})
		}
	}
	note("power control for each node",
		"such nodes stay on; to manage them, add them to the `hosts` of the connectors "+
			"that list power_on and power_off",
		func(n connector.Node) bool {
			return inv.unserved(knowledge.DoPowerOn, n.Name) || inv.unserved(knowledge.DoPowerOff, n.Name)
		})
	note("a power model for each node",
		"one is assumed from the cores until a meter corrects it; give your own under `power_models`",
		func(n connector.Node) bool { return inv.modelFor(n.Name, n.Labels) < 0 })
	return append(findings, inv.keptPower(nodes)...)
}

// keptPower returns a finding if other software would undo a power_off. An effector may go through that
// software, which cannot be told from here, and a device does not.
func (inv *Inventory) keptPower(nodes []connector.Node) []connector.Finding {
	kept := slices.DeleteFunc(slices.Clone(nodes), func(n connector.Node) bool {
		return n.PowerKeeper == nil || n.Labels[knowledge.LabelProtected] != ""
	})
	if len(kept) == 0 {
		return nil
	}
	direct := slices.IndexFunc(kept, func(n connector.Node) bool {
		return inv.performer(knowledge.DoPowerOff, n.Name) != nil
	})
	example := kept[max(direct, 0)]
	return []connector.Finding{{
		Check: "keep a node off", Fix: example.PowerKeeper.Remedy, Minor: direct < 0,
		Detail: fmt.Sprintf("%s switches on %d of %d whenever it finds them off, such as %s",
			example.PowerKeeper.Name, len(kept), len(nodes), example.Name),
	}}
}

func nodesWhere(nodes []connector.Node, wanted func(connector.Node) bool) (names []string) {
	for _, node := range nodes {
		if wanted(node) {
			names = append(names, node.Name)
		}
	}
	return names
}
