package grafanacsv

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

var (
	// labelSet captures the metric's name and the labels of a legend such as `up{job="node", instance="a"}`.
	labelSet = regexp.MustCompile(`(?s)^([\w:.]*)(?: #\w+)? ?\{(.*)\}$`)
	// firstLabel captures a name and a value. Grafana does not always escape the quotes in a value, so
	// one ends only where another label or the end follows.
	firstLabel = regexp.MustCompile(`(?s)^\s*"?([\w.]+)"?="(.*?)"\s*(?:$|,(\s*"?[\w.]+"?=".*)$)`)
)

// seriesOf reads a legend, which is a set of labels unless the panel gives its series names.
func seriesOf(legend string) *Series {
	named := &Series{Labels: model.Metric{model.InstanceLabel: model.LabelValue(legend)}}
	parts := labelSet.FindStringSubmatch(legend)
	if parts == nil || parts[2] == "" {
		return named
	}
	labels := model.Metric{}
	if name := parts[1]; name != "" && name != "Value" { // Grafana's word for a series without a name
		labels[model.MetricNameLabel] = model.LabelValue(name)
	}
	for rest := parts[2]; rest != ""; {
		label := firstLabel.FindStringSubmatch(rest)
		if label == nil {
			return named
		}
		labels[model.LabelName(label[1])] = model.LabelValue(unescaped(label[2]))
		rest = label[3]
	}
	return &Series{Labels: labels, Labelled: true}
}

func unescaped(value string) string {
	if text, err := strconv.Unquote(`"` + value + `"`); err == nil && strings.Contains(value, `\`) {
		return text
	}
	return value
}
