package kubefetch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
)

const (
	podPhase    = "kube_pod_status_phase"
	podInfo     = "kube_pod_info"
	podRequests = "kube_pod_container_resource_requests"

	podIdentity = "namespace pod uid"
	// podDetails are the other labels of [podMetrics] that the reader uses.
	podDetails = "node created_by_kind created_by_name container resource restart_policy type name " +
		"persistentvolumeclaim key operator value effect"
	// batchSpan is the most by which the ends of the pods of one query differ.
	batchSpan = 6 * time.Hour
)

var podMetrics = []string{
	podInfo, podRequests, "kube_pod_created", "kube_pod_start_time", "kube_pod_restart_policy", "kube_pod_scheduler",
	"kube_pod_init_container_resource_requests", "kube_pod_init_container_info", "kube_pod_overhead_cpu_cores",
	"kube_pod_overhead_memory_bytes", "kube_pod_tolerations", "kube_pod_spec_volumes_persistentvolumeclaims_info",
}

// pod is one that ran in the period.
type pod struct {
	kubehistory.PodKey
	// label is the one that has its name.
	label model.LabelName
	// firstDay and lastDay are the ends of the days on which it ran.
	firstDay, lastDay time.Time
	// last is the last step at which it was running. It is zero if it ran only between two.
	last time.Time
	// started is when it came to its node, or was created, if that is known.
	started time.Time
}

// described returns the time in which a pod certainly has samples.
func (p *pod) described() (from, to time.Time) {
	if p.last.IsZero() {
		return p.lastDay.Add(-day), p.lastDay
	}
	return p.last.Add(-2 * step), p.last
}

// fetchPods finds the days on which each pod ran, then when on its last day it ended, and then what it was like.
func (f *fetcher) fetchPods(ctx context.Context) error {
	pods, err := f.findPods(ctx)
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return missing(podPhase)
	}
	if err := f.findEnds(ctx, pods); err != nil {
		return err
	}
	return f.describePods(ctx, pods)
}

// running selects the series that are 1 while a pod runs. More may be empty, or further matchers.
func (f *fetcher) running(more string) string {
	return fmt.Sprintf(`%s{%sphase="Running",%s}`, podPhase, f.selector, more)
}

func (f *fetcher) findPods(ctx context.Context) (map[kubehistory.PodKey]*pod, error) {
	pods := map[kubehistory.PodKey]*pod{}
	note := func(series promjson.Series, end time.Time) *pod {
		key := kubehistory.PodKeyOf(series.Labels)
		if pods[key] == nil {
			pods[key] = &pod{PodKey: key, label: nameLabel(series.Labels, "pod"), firstDay: end, lastDay: end}
		}
		p := pods[key]
		p.firstDay = slices.MinFunc([]time.Time{p.firstDay, end}, time.Time.Compare)
		p.lastDay = slices.MaxFunc([]time.Time{p.lastDay, end}, time.Time.Compare)
		return p
	}
	stillRuns := func(series promjson.Series) { note(series, f.until).last = f.until }
	queries := []query{{maxBy(podIdentity, f.running("")+" == 1"), at(f.until), stillRuns}}
	for _, end := range f.days() {
		ran := fmt.Sprintf("max_over_time(%s[%s]) == 1", f.running(""), model.Duration(end.Sub(f.dayStart(end))))
		queries = append(queries, query{maxBy(podIdentity, ran), at(end), func(s promjson.Series) { note(s, end) }})
	}
	return pods, f.each(ctx, queries)
}

func (f *fetcher) findEnds(ctx context.Context, pods map[kubehistory.PodKey]*pod) error {
	ended := slices.DeleteFunc(slices.Collect(maps.Values(pods)), func(p *pod) bool { return !p.last.IsZero() })
	handle := func(series promjson.Series) {
		last := time.Unix(int64(series.Points[0].Value), 0)
		if p := pods[kubehistory.PodKeyOf(series.Labels)]; p != nil && last.After(p.last) && !last.Before(f.since) {
			p.last = last
		}
	}
	var queries []query
	for _, batch := range batches(ended, func(p *pod) time.Time { return p.lastDay }) {
		end := batch[0].lastDay
		// The window has a step of the day before, for a pod that ended just after that.
		text := fmt.Sprintf("max_over_time((%s * time())[%s:%s])",
			f.running(namesOf(batch)), model.Duration(day+step), model.Duration(step))
		queries = append(queries, query{maxBy(podIdentity, text), at(end), handle})
	}
	return f.each(ctx, queries)
}

// batches groups the pods that are named by one label, and whose times are within [batchSpan], earliest first.
func batches(pods []*pod, timeOf func(*pod) time.Time) (all [][]*pod) {
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(a.label, b.label), timeOf(a).Compare(timeOf(b)), cmp.Compare(a.Name, b.Name))
	})
	for len(pods) > 0 {
		size := 1
		for size < min(len(pods), batchSize) && pods[size].label == pods[0].label &&
			timeOf(pods[size]).Sub(timeOf(pods[0])) <= batchSpan {
			size++
		}
		all = append(all, pods[:size])
		pods = pods[size:]
	}
	return all
}

func namesOf(batch []*pod) string {
	names := make([]string, len(batch))
	for i, p := range batch {
		names[i] = p.Name
	}
	return oneOf(batch[0].label, names)
}

func (f *fetcher) describePods(ctx context.Context, pods map[kubehistory.PodKey]*pod) error {
	var brief, lasting []*pod
	for _, p := range pods {
		if p.last.IsZero() {
			brief = append(brief, p)
		} else {
			lasting = append(lasting, p)
		}
	}
	endOf := func(p *pod) time.Time { return cmp.Or(p.last, p.lastDay) }
	seen := map[model.LabelValue]bool{}
	var queries []query
	for _, batch := range slices.Concat(batches(brief, endOf), batches(lasting, endOf)) {
		from, _ := batch[0].described()
		_, to := batch[len(batch)-1].described()
		text := fmt.Sprintf("last_over_time({%s%s,%s}[%s])",
			f.selector, oneOf(model.MetricNameLabel, podMetrics), namesOf(batch), model.Duration(to.Sub(from)))
		handle := func(series promjson.Series) {
			seen[series.Labels[model.MetricNameLabel]] = true
			f.writeOfPod(series, pods)
		}
		queries = append(queries, query{maxBy(podIdentity+" "+podDetails, text), at(to), handle})
	}
	if err := f.each(ctx, queries); err != nil {
		return err
	}
	for _, needed := range []string{podInfo, podRequests} {
		if !seen[model.LabelValue(needed)] {
			return missing(needed)
		}
	}
	f.writePhases(slices.Concat(brief, lasting))
	return nil
}

// writeOfPod moves a series to a time at which its pod ran, since the reader takes any sample for a sign of life.
func (f *fetcher) writeOfPod(series promjson.Series, pods map[kubehistory.PodKey]*pod) {
	key := kubehistory.PodKeyOf(series.Labels)
	p := cmp.Or(pods[key], pods[kubehistory.PodKey{Namespace: key.Namespace, Name: key.Name}])
	if p == nil {
		return // it has the name of one that ran
	}
	switch series.Labels[model.MetricNameLabel] {
	case "kube_pod_start_time":
		p.started = time.Unix(int64(series.Points[0].Value), 0)
	case "kube_pod_created":
		p.started = cmp.Or(p.started, time.Unix(int64(series.Points[0].Value), 0))
	}
	series.Points[0].At = model.TimeFromUnix(f.dayStart(p.firstDay).Unix())
	f.write(series)
}

// writePhases gives each pod the first and the last time at which it ran.
func (f *fetcher) writePhases(pods []*pod) {
	for _, p := range pods {
		if p.started.IsZero() && p.last.IsZero() {
			continue
		}
		first := slices.MaxFunc([]time.Time{p.started, f.dayStart(p.firstDay)}, time.Time.Compare)
		last := slices.MaxFunc([]time.Time{first, p.last}, time.Time.Compare)
		labels := model.Metric{
			model.MetricNameLabel: podPhase, "phase": "Running",
			"namespace": model.LabelValue(p.Namespace), "pod": model.LabelValue(p.Name), "uid": model.LabelValue(p.UID),
		}
		f.write(promjson.Series{Labels: labels, Points: []promjson.Point{
			{At: model.TimeFromUnix(first.Unix()), Value: 1}, {At: model.TimeFromUnix(last.Unix()), Value: 1},
		}})
	}
}
