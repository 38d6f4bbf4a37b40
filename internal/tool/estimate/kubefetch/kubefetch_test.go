package kubefetch_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/tool/estimate/kubefetch"
)

const (
	node = `{"metadata": {"name": "a"}, "status": {"allocatable": {"cpu": "8"}}}`
	pod  = `{"metadata": {"name": "%s", "namespace": "shop"},
		"spec": {"nodeName": "a", "containers": [{"env": [{"name": "KEY", "value": "hunter2"}]}]}}`
	minutes = 3 * 24 * 60
)

var (
	since = time.Date(2026, time.March, 2, 7, 0, 0, 0, time.UTC)
	until = since.Add(minutes * time.Minute)
	kinds = map[string]string{
		"nodes": "Node", "pods": "Pod", "poddisruptionbudgets": "PodDisruptionBudget",
		"persistentvolumeclaims": "PersistentVolumeClaim", "persistentvolumes": "PersistentVolume",
	}
)

// apiServer gives one object in each page, and forbids the lists that it does not have.
type apiServer map[string][]string

func cluster() apiServer {
	return apiServer{
		"nodes": {node}, "pods": {fmt.Sprintf(pod, "p"), fmt.Sprintf(pod, "q")}, "poddisruptionbudgets": {},
	}
}

func (s apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	items, allowed := s[path.Base(r.URL.Path)]
	if !allowed || r.Method != http.MethodGet {
		http.Error(w, "not with hunter2", http.StatusForbidden)
		return
	}
	at, _ := strconv.Atoi(r.FormValue("continue"))
	item, next := "", ""
	if at < len(items) {
		item = items[at]
	}
	if at+1 < len(items) {
		next = strconv.Itoa(at + 1)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"kind": "%sList", "metadata": {"continue": %q}, "items": [%s]}`,
		kinds[path.Base(r.URL.Path)], next, item)
}

func (s apiServer) options(t *testing.T) kubefetch.Options {
	t.Helper()
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return optionsFor(t, server.URL)
}

func optionsFor(t *testing.T, url string) kubefetch.Options {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	const format = "{apiVersion: v1, kind: Config, contexts: [{name: test, context: {cluster: test}}], " +
		"clusters: [{name: test, cluster: {server: %q}}]}"
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf([]byte("---\n"), format, url), 0o600))
	return kubefetch.Options{Kubeconfig: kubeconfig, Context: "test"}
}

func clientOf(t *testing.T, url string) *endpoint.Client {
	t.Helper()
	client, err := endpoint.HTTP{URL: secret.Value{Text: url}}.Client()
	require.NoError(t, err)
	return client
}

// closedURL is that of a server that has stopped.
func closedURL() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.URL
}

// refusal returns the error of a fetch, which must leave no file.
func refusal(t *testing.T, from, to time.Time, options kubefetch.Options) string {
	t.Helper()
	dir := t.TempDir()
	_, err := kubefetch.Fetch(t.Context(), dir, from, to, options)
	require.Error(t, err)
	left, _ := os.ReadDir(dir)
	assert.Empty(t, left)
	assert.NotContains(t, err.Error(), "hunter2")
	return err.Error()
}

func TestTheMomentIsFetchedInPagesWithoutSecrets(t *testing.T) {
	paths, err := kubefetch.Fetch(t.Context(), t.TempDir(), since, until, cluster().options(t))
	require.NoError(t, err)
	history, err := kubehistory.Load(paths, false)
	require.NoError(t, err)
	assert.Len(t, history.Pods, 2)
	assert.Len(t, history.Hosts, 1)

	file, err := os.Open(paths[0])
	require.NoError(t, err)
	defer file.Close() //nolint:errcheck // only read
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "hunter2")
}

func TestASourceThatFailsIsNamed(t *testing.T) {
	forbidden, empty := cluster(), cluster()
	delete(forbidden, "poddisruptionbudgets")
	empty["pods"] = nil
	withoutPrometheus := cluster().options(t)
	withoutPrometheus.Prometheus = clientOf(t, closedURL())
	for want, options := range map[string]kubefetch.Options{
		"API server: cannot list the nodes":                 optionsFor(t, closedURL()),
		"the poddisruptionbudgets: the credentials give no": forbidden.options(t),
		"API server: it has no pods":                        empty.options(t),
		"API server: cannot use the kubeconfig":             {Kubeconfig: filepath.Join(t.TempDir(), "none")},
		"kube-state-metrics in Prometheus":                  withoutPrometheus,
	} {
		assert.Contains(t, refusal(t, since, until, options), want)
	}
}

// life is a pod that runs from one minute up to another, and stays listed to a third.
type life struct {
	name, uid, node  string
	from, to, listed int
}

// past has the cluster east twice, from two replicas of the exporter, and west without honor_labels.
func past(lives []life) *promtest.Past {
	var past promtest.Past
	add := func(metric, labels string, from, to int, value func(minute int) float64) {
		for _, scrape := range []string{`cluster="east",instance="1",%s`, `cluster="east",instance="2",%s`,
			`cluster="west",pod="exporter",exported_%s`} {
			series := fmt.Sprintf("kube_%s{"+scrape+"}", metric, labels)
			start := since.Add(time.Duration(from) * time.Minute)
			past.Add(series, start, time.Minute, to-from+1, func(i int) float64 { return value(from + i) })
		}
	}
	always := func(value float64) func(int) float64 { return func(int) float64 { return value } }
	while := func(from, to int) func(int) float64 {
		return func(minute int) float64 {
			if minute >= from && minute <= to {
				return 1
			}
			return 0
		}
	}
	add("node_status_condition", `node="a",condition="Ready",status="true"`, 0, minutes, always(1))
	add("node_status_condition", `node="b",condition="Ready",status="true"`, 590, 2410, while(600, 2400))
	add("node_status_allocatable", `node="a",resource="cpu"`, 0, minutes, always(8))
	add("node_status_allocatable", `node="b",resource="cpu"`, 590, 2410, always(4))
	add("node_spec_unschedulable", `node="b"`, 590, 2410, while(2390, 2410))
	each := func(metric string, labels func(life) string, value func(life) func(int) float64) {
		for _, l := range lives {
			id := fmt.Sprintf(`pod=%q,namespace="shop",uid=%q`, l.name, l.uid)
			add(metric, id+labels(l), max(l.from, 0), l.listed, value(l))
		}
	}
	each("pod_info", func(l life) string { return `,created_by_kind="StatefulSet",node="` + l.node + `"` },
		func(life) func(int) float64 { return always(1) })
	each("pod_status_phase", func(life) string { return `,phase="Running"` },
		func(l life) func(int) float64 { return while(l.from, l.to) })
	each("pod_start_time", func(life) string { return "" },
		func(l life) func(int) float64 { return always(float64(since.Unix() + 60*int64(l.from))) })
	each("pod_container_resource_requests", func(life) string { return `,container="main",resource="cpu"` },
		func(life) func(int) float64 { return always(1.5) })
	return &past
}

func TestThePastIsFetchedFromARealPrometheus(t *testing.T) {
	lives := []life{
		{"old.timer", "1", "a", -9999, minutes, minutes},
		{"db-0", "2", "b", 610, 2300, 2301},
		{"lingers", "3", "a", 1430, 1442, minutes},
		{"brief", "4", "a", 2001, 2003, 2010},
		{"db-0", "5", "a", 2320, minutes, minutes},
	}
	options := cluster().options(t)
	options.Prometheus = clientOf(t, past(lives).Serve(t))
	for _, selector := range []string{`cluster="east"`, `{cluster='west'}`} {
		options.Selector = selector
		paths, err := kubefetch.Fetch(t.Context(), t.TempDir(), since.Add(-36*time.Hour), until, options)
		require.NoError(t, err)
		history, err := kubehistory.Load(paths, false)
		require.NoError(t, err)
		assert.Equal(t, since, history.Start)
		assert.Equal(t, until.Sub(since), history.Length)
		require.Len(t, history.Pods, len(lives))
		for i, p := range history.Pods {
			assert.InDelta(t, max(lives[i].from, 0), p.Start.Minutes(), 0, p.Name)
			assert.InDelta(t, lives[i].to, p.End.Minutes(), 5, p.Name)
			assert.Equal(t, lives[i].node, p.SeenOn)
			assert.EqualValues(t, 1500, p.Millicores)
		}
		b := history.Objects.Nodes["b"]
		assert.False(t, b.Manifest.Spec.Unschedulable)
		assert.Equal(
			t,
			[]podsim.Absence{{To: 595 * time.Minute}, {From: 2405 * time.Minute, To: fleet.Never}},
			b.Absences,
		)
	}
	assert.Contains(t, refusal(t, until.Add(time.Hour), until.Add(9*time.Hour), options), "no series of kube_node")
	options.Selector = ""
	assert.Contains(t, refusal(t, since, until, options), "several clusters")
	options.Selector = "up"
	assert.Contains(t, refusal(t, since, until, options), "picks a cluster by labels")
}
