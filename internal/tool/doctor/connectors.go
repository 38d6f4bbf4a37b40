package doctor

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/knowledge"
)

// examineConnectors returns the cluster's nodes, if a connector surveys it.
func examineConnectors(ctx context.Context, settings *config.Config, report *Report) (nodes []connector.Node) {
	usable := config.Config{PowerModels: settings.PowerModels}
	var surveyor config.Connector
	for _, c := range settings.Connectors {
		if _, err := inventoryOf(c); err != nil {
			report.add("connector "+c.Name, unprepared(err))
			continue
		}
		if c.Surveys {
			surveyor = c
			if !c.Mode.Acts() {
				c.Actions = nil // its rights to act are looked at below
			}
		}
		usable.Connectors = append(usable.Connectors, c)
	}
	whole, err := inventory.New(&usable, zerolog.Nop())
	if err != nil {
		report.add(wholeSetup, unprepared(err))
		return nil
	}
	defer whole.Close()

	for _, examination := range whole.Examine(ctx) {
		findings := examination.Findings
		if examination.Connector == "" {
			report.add(wholeSetup, findings...)
			continue
		}
		if examination.Connector == surveyor.Name && !slices.ContainsFunc(findings, finding.StopsSurvey) {
			nodes, _ = whole.Nodes(ctx) // a survey has just worked
			if !surveyor.Mode.Acts() && len(surveyor.Actions) > 0 {
				findings = append(findings, futureRights(ctx, surveyor, findings)...)
			}
		}
		report.add("connector "+examination.Connector, findings...)
	}
	return nodes
}

func inventoryOf(c config.Connector) (*inventory.Inventory, error) {
	return inventory.New(&config.Config{Connectors: []config.Connector{c}}, zerolog.Nop())
}

func running(nodes []connector.Node) (names []string) {
	for _, node := range nodes {
		if node.State == knowledge.HostOn {
			names = append(names, node.Name)
		}
	}
	return names
}

// futureRights returns what a surveyor's actions add to its findings. An observing loop needs
// none of it, and is best run without.
func futureRights(ctx context.Context, surveyor config.Connector, known []finding) (added []finding) {
	alone, err := inventoryOf(surveyor)
	if err != nil {
		return []finding{unprepared(err)}
	}
	defer alone.Close()
	for _, f := range alone.Examine(ctx)[0].Findings {
		if slices.ContainsFunc(known, func(k finding) bool { return k.Check == f.Check && k.Fix == f.Fix }) {
			continue
		}
		if f.MustFix() {
			f.Minor = true
			f.Fix = "before it may act: " + f.Fix
		}
		added = append(added, f)
	}
	return added
}
