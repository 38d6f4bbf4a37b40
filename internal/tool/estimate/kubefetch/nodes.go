package kubefetch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
)

const nodeCondition = "kube_node_status_condition"

var nodeMetrics = []string{
	"kube_node_status_capacity", "kube_node_status_allocatable", "kube_node_spec_taint",
	"kube_node_spec_unschedulable", "kube_node_role", "kube_node_labels",
}

// nodeBatch is the nodes that are described as they were at one time, and named by one label.
type nodeBatch struct {
	at    model.Time
	label model.LabelName
}

// fetchNodes writes when each node was ready, and what it was like halfway through that time. At its
// start and its end a node has taints and a cordon that say nothing of the rest.
func (f *fetcher) fetchNodes(ctx context.Context) error {
	ready := map[string][]model.Time{}
	labels := map[string]model.LabelName{}
	condition := fmt.Sprintf(`%s{%scondition="Ready",status="true"}`, nodeCondition, f.selector)
	handle := func(series promjson.Series) {
		f.write(series)
		name := kubehistory.Label(series.Labels, "node")
		labels[name] = nameLabel(series.Labels, "node")
		for _, point := range series.Points {
			if point.Value == 1 {
				ready[name] = append(ready[name], point.At)
			}
		}
	}
	var queries []query
	for _, end := range f.days() {
		times := promquery.Range{Since: f.dayStart(end).Add(step), Until: end.Add(step), Step: step}
		queries = append(queries, query{maxBy("node condition status", condition), times, handle})
	}
	queries = append(queries, query{maxBy("node condition status", condition), at(f.since), handle})
	if err := f.each(ctx, queries); err != nil {
		return err
	}
	if len(ready) == 0 {
		return missing(nodeCondition)
	}
	batches := map[nodeBatch][]string{}
	for _, name := range slices.Sorted(maps.Keys(ready)) {
		slices.Sort(ready[name])
		batch := nodeBatch{ready[name][len(ready[name])/2], labels[name]}
		batches[batch] = append(batches[batch], name)
	}
	return f.describeNodes(ctx, batches)
}

func (f *fetcher) describeNodes(ctx context.Context, batches map[nodeBatch][]string) error {
	var queries []query
	hasSizes := false
	handle := func(series promjson.Series) {
		hasSizes = hasSizes || strings.HasPrefix(string(series.Labels[model.MetricNameLabel]), "kube_node_status_")
		f.write(series)
	}
	for batch, all := range batches {
		for names := range slices.Chunk(all, batchSize) {
			text := fmt.Sprintf("{%s%s,%s}",
				f.selector, oneOf(model.MetricNameLabel, nodeMetrics), oneOf(batch.label, names))
			queries = append(queries, query{text, at(batch.at.Time()), handle})
		}
	}
	if err := f.each(ctx, queries); err != nil {
		return err
	}
	if !hasSizes {
		return missing("kube_node_status_allocatable")
	}
	return nil
}
