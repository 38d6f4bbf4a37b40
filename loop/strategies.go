package loop

import (
	"maps"

	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/flow"
	"github.com/mapek-project/mapek/planner/fpga"
	"github.com/mapek-project/mapek/planner/headroom"
	"github.com/mapek-project/mapek/planner/rivals"
	"github.com/mapek-project/mapek/planner/standby"
)

// Strategies returns the built-in strategies by name, as [rules.Check] takes them.
func Strategies() map[string]planner.Strategy { return strategies(nil) }

// strategies returns a fresh copy of each built-in strategy and of the program's own.
func strategies(own map[string]func() planner.Strategy) map[string]planner.Strategy {
	constructors := map[string]func() planner.Strategy{
		"fpga":      fpga.New,
		"flow":      flow.New,
		"standby":   standby.New,
		"headroom":  headroom.New,
		"first-fit": rivals.FirstFit,
		"wpm":       rivals.WPM,
		"thr-mmt":   rivals.ThresholdMMT,
		"lr-mmt":    rivals.RegressionMMT,
	}
	maps.Copy(constructors, own)
	fresh := make(map[string]planner.Strategy, len(constructors))
	for name, construct := range constructors {
		fresh[name] = construct()
	}
	return fresh
}
