package lint

import (
	"slices"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
)

// PrometheusAdvice is for whoever has given rules of Prometheus as mapek's.
const PrometheusAdvice = "mapek does not read PromQL, and docs/guides/prometheus.md shows how such rules are written here"

// holdersOfRules are the keys under which a rule of Prometheus is found: in its own files, in a
// PrometheusRule of Kubernetes or a list of those, and where it would be pasted into a file of mapek.
var holdersOfRules = []string{"groups", "rules", "spec", "items", "symptoms"}

// PrometheusRule returns the place of a file's first alerting or recording rule of Prometheus.
func PrometheusRule(path string, text []byte) (yamlfile.Place, bool) {
	_, roots := yamlfile.DecodeAll[yamlfile.Node](path, text)
	for i := range roots {
		place, found := prometheusRuleIn(&roots[i])
		if found {
			return place, true
		}
	}
	return yamlfile.Place{}, false
}

func prometheusRuleIn(node *yamlfile.Node) (yamlfile.Place, bool) {
	below := slices.Clone(node.Items)
	for _, entry := range node.Entries {
		if (entry.Key == "alert" || entry.Key == "record") && node.Get("expr").Kind == yamlfile.Scalar {
			return entry.Place, true
		}
		if slices.Contains(holdersOfRules, entry.Key) {
			below = append(below, entry.Value)
		}
	}
	for _, each := range below {
		place, found := prometheusRuleIn(each)
		if found {
			return place, true
		}
	}
	return yamlfile.Place{}, false
}
