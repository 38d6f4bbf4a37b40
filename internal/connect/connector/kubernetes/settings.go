package kubernetes

import (
	"cmp"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// UsageSource is where the usage of pods comes from.
type UsageSource string

// The sources of usage.
const (
	UsageAuto       UsageSource = "auto" // the metrics API if the cluster has one, or else the requests
	UsageMetrics    UsageSource = "metrics"
	UsagePrometheus UsageSource = "prometheus"
	UsageRequests   UsageSource = "requests"
)

const (
	defaultSettle   = 10 * time.Minute
	defaultPatience = time.Minute

	defaultCPUQuery    = `sum by (namespace, pod) (rate(container_cpu_usage_seconds_total{container!="",container!="POD"}[5m]))`
	defaultMemoryQuery = `sum by (namespace, pod) (container_memory_working_set_bytes{container!="",container!="POD"})`
)

// Settings say how to reach an API server, and how gently to treat its pods.
type Settings struct {
	// Kubeconfig and Context are empty for the pod's own service account, or else what kubectl would use.
	Kubeconfig, Context string
	Usage               UsageSource
	Prometheus          PodQueries
	// Settle is how long a pod stays where it has just landed, and a workload after a move that failed.
	Settle time.Duration
	// Patience is how long the scheduler may take to bind a pod.
	Patience time.Duration
	// EvictEmptyDir allows the eviction of pods whose emptyDir is on disk, whose data is then lost.
	EvictEmptyDir bool
	// AcceptPreemption says that the site knows that pods may be preempted while nodes sleep.
	AcceptPreemption bool
}

// PodQueries give the cores and the bytes that each pod uses, by namespace and pod.
type PodQueries struct {
	endpoint.HTTP
	CPU, Memory string
}

// Describe implements [connector.Settings].
func (Settings) Describe() connector.Description {
	return connector.Description{
		Surveys: true,
		Offers: []string{
			knowledge.DoCordon, knowledge.DoUncordon, knowledge.DoSoftCordon, knowledge.DoSoftUncordon,
			knowledge.DoEvict, knowledge.DoPlace,
		},
		Placement: knowledge.PlacementDelegated,
	}
}

// Entry is the settings as they are written in a config file.
type Entry struct {
	Kubeconfig setting.Text               `yaml:"kubeconfig"`
	Context    setting.Text               `yaml:"context"`
	Usage      setting.Text               `yaml:"usage"`
	Settle     yamlfile.At[time.Duration] `yaml:"settle"`
	Patience   yamlfile.At[time.Duration] `yaml:"patience"`

	EvictEmptyDir    yamlfile.At[bool] `yaml:"evict_empty_dir"`
	AcceptPreemption yamlfile.At[bool] `yaml:"accept_preemption"`

	Prometheus yamlfile.At[struct {
		Server setting.HTTP `yaml:",inline"`
		CPU    setting.Text `yaml:"cpu"`
		Memory setting.Text `yaml:"memory"`
	}] `yaml:"prometheus"`
}

// Check implements [connector.Entry].
func (e Entry) Check() connector.Settings {
	sources := []string{string(UsageAuto), string(UsageMetrics), string(UsagePrometheus), string(UsageRequests)}
	s := Settings{
		Kubeconfig: setting.Path("kubeconfig", e.Kubeconfig),
		Context:    setting.Filled("context", e.Context),
		Usage:      UsageSource(setting.Word("usage", e.Usage, sources...)),
		Settle:     atLeastASecond("settle", e.Settle, defaultSettle),
		Patience:   atLeastASecond("patience", e.Patience, defaultPatience),

		EvictEmptyDir:    e.EvictEmptyDir.Value,
		AcceptPreemption: e.AcceptPreemption.Value,
	}
	switch queries := &e.Prometheus.Value; {
	case e.Prometheus.Given && e.Usage.OK && s.Usage != UsagePrometheus:
		e.Usage.Place.Report("usage is %s, so prometheus would not be asked: leave one of them out", s.Usage)
	case !e.Prometheus.Given && s.Usage == UsagePrometheus:
		e.Usage.Place.Report("usage is prometheus, which needs prometheus: {url: ...}")
	case e.Prometheus.OK:
		s.Usage = UsagePrometheus
		s.Prometheus = PodQueries{
			HTTP:   queries.Server.Check(),
			CPU:    cmp.Or(setting.Filled("cpu", queries.CPU), defaultCPUQuery),
			Memory: cmp.Or(setting.Filled("memory", queries.Memory), defaultMemoryQuery),
		}
	}
	s.Usage = cmp.Or(s.Usage, UsageAuto)
	return s
}

func atLeastASecond(key string, written yamlfile.At[time.Duration], fallback time.Duration) time.Duration {
	if written.OK && written.Value < time.Second {
		written.Place.Report("%s must be at least 1s", key)
	}
	return cmp.Or(written.Value, fallback)
}
