package simulation

import (
	"fmt"
	"os"
	"slices"
)

// InventedWorkloads lists the names that [Load] takes in place of a path, other than those of graphs.
func InventedWorkloads() []string { return []string{generated, syntheticFPGA} }

// checkUnambiguous refuses the name of an invented workload that is also that of a file or folder.
func checkUnambiguous(workload string) error {
	invented := slices.Contains(InventedWorkloads(), workload) || generatedGraph.MatchString(workload)
	if _, err := os.Stat(workload); err == nil && invented {
		return fmt.Errorf("%[1]s is both an invented workload and a path here; "+
			"write ./%[1]s for the path, or rename it", workload)
	}
	return nil
}

// StrategiesFor lists the built-in strategies that suit a workload or, for "", all of them.
func StrategiesFor(workload string) (names []string) {
	if workload != "" {
		return kindOf(workload, nil).Strategies()
	}
	for _, kind := range kinds {
		names = append(names, kind.Strategies()...)
	}
	return names
}

// Strategies lists the built-in strategies of this kind, the default first.
func (k *Kind) Strategies() []string {
	names := make([]string, len(k.strategies))
	for i, known := range k.strategies {
		names[i] = known.Name
	}
	return names
}

func kindOf(workload string, columns map[string]string) *Kind {
	if kind := claimantOf(workload); kind != nil {
		return kind
	}
	return kinds[slices.IndexFunc(kinds, func(k *Kind) bool { return k.accepts(workload, columns) })]
}

func claimantOf(path string) *Kind {
	for _, kind := range kinds {
		if kind.claims != nil && kind.claims(path) {
			return kind
		}
	}
	return nil
}
