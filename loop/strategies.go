package loop

import (
	"maps"

	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/headroom"
)

// strategies returns a fresh copy of each built-in strategy and of the program's own.
func strategies(own map[string]func() planner.Strategy) map[string]planner.Strategy {
	constructors := map[string]func() planner.Strategy{
		"headroom": headroom.New,
	}
	maps.Copy(constructors, own)
	fresh := make(map[string]planner.Strategy, len(constructors))
	for name, construct := range constructors {
		fresh[name] = construct()
	}
	return fresh
}
