package simulation

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// schedulerKey is what the file of a cluster that runs pods says.
const schedulerKey = `"scheduler: ` + cluster.Kubernetes + `"`

// describerOf returns the kind that reads a file of hosts alone, or nil if the file is not one.
func describerOf(path string) *Kind {
	for _, kind := range kinds {
		if kind.listsHosts != nil && kind.listsHosts(path) {
			return kind
		}
	}
	return nil
}

// maxHistoryFiles is the most entries that a folder of history has. A folder of traces may have thousands.
const maxHistoryFiles = 100

// historyFilesAt returns the files of a folder that holds a cluster's records, as a fetch saves them.
// Any other path stands for itself.
func historyFilesAt(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil || len(entries) > maxHistoryFiles {
		return []string{path}
	}
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if describerOf(file) != nil || claimantOf(file) != nil || batchLogs.accepts(file, nil) {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return []string{path}
	}
	return files
}

// sortFiles tells the files of work from those of hosts. A file of hosts given as the cluster replaces the others.
func sortFiles(paths []string, settings Settings) (source, error) {
	from := source{Settings: settings}
	var files []string
	for _, path := range paths {
		files = append(files, historyFilesAt(path)...)
	}
	slices.Sort(files)
	for _, path := range slices.Compact(files) {
		if err := checkUnambiguous(path); err != nil {
			return source{}, err
		}
		if describerOf(path) == nil {
			from.paths = append(from.paths, path)
		} else {
			from.hostPaths = append(from.hostPaths, path)
		}
	}
	if len(from.paths) == 0 {
		return source{}, fmt.Errorf("%s describes hosts, but no work: give the jobs or pods as well",
			strings.Join(paths, ", "))
	}
	from.path = from.paths[0]
	if settings.Cluster != "" && describerOf(settings.Cluster) != nil {
		from.hostPaths = []string{settings.Cluster}
		from.Cluster = ""
	}
	return from, nil
}

// kind returns the one kind that all the files of work have.
func (s source) kind() (*Kind, error) {
	kind := s.Kind
	if kind == nil {
		kind = s.kindOf(s.path)
	}
	for _, path := range s.paths[1:] {
		if other := s.kindOf(path); other != kind {
			return nil, fmt.Errorf("%s holds %s and %s holds %s, which make no one history: give them one at a time",
				s.path, kind.Name, path, other.Name)
		}
	}
	if len(s.paths) > 1 && !kind.joins {
		return nil, fmt.Errorf("%s are read from one file or folder: give %s and %s one at a time",
			kind.Name, s.path, s.paths[1])
	}
	return kind, nil
}

func (s source) kindOf(path string) *Kind {
	if kind := s.kindByStrategy(path); kind != nil {
		return kind
	}
	if promjson.IsFile(path) && slices.ContainsFunc(s.paths, pods.claims) {
		return pods // an empty answer does not say what it is of
	}
	return kindOf(path, s.columns)
}

// readCluster reads what describes the cluster apart from the workload, and tells the loader of it.
func (s *Scenario) readCluster(from *source) (err error) {
	if len(from.hostPaths) > 0 {
		inventory, err := readHosts(from.hostPaths)
		if err != nil {
			return err
		}
		from.hosts = inventory.Hosts
		s.Assumptions = inventory.Assumptions
		s.PowersDown = inventory.PowersDown && s.Kind == batchLogs
	}
	if from.Cluster == "" {
		return nil
	}
	s.Cluster, err = cluster.Load(from.Cluster)
	if err != nil {
		return err
	}
	from.cluster = s.Cluster
	return s.checkScheduler()
}

func readHosts(paths []string) (site.Inventory, error) {
	describer := describerOf(paths[0])
	for _, path := range paths[1:] {
		if describerOf(path) != describer {
			return site.Inventory{}, fmt.Errorf("%s and %s describe the hosts of two kinds of cluster: give one",
				paths[0], path)
		}
	}
	return describer.readHosts(paths)
}

// checkScheduler checks that the cluster has a scheduler if the workload is pods, and only then.
func (s *Scenario) checkScheduler() error {
	runsPods := s.Cluster.Scheduler == cluster.Kubernetes
	switch {
	case runsPods == (s.Kind == pods):
		return nil
	case !runsPods:
		return fmt.Errorf("%s lists pods, so the cluster %s must say %s", s.Workload, s.Cluster.Name, schedulerKey)
	case s.Kind == usageTraces && s.Workload != generated:
		s.Kind = pods // it was only what was left, and the reader of pods can say what is missing
		return nil
	default:
		return fmt.Errorf("the cluster %s says %s, so its workload must be a CSV of pods, not %s",
			s.Cluster.Name, schedulerKey, s.Kind.Name)
	}
}

// settleCluster works a cluster out from the hosts that the files describe, unless one was given.
// With neither, it is the default for the kind.
func (s *Scenario) settleCluster(from source, workload loaded) (err error) {
	s.Assumptions = append(s.Assumptions, workload.assumptions...)
	s.Sized = workload.sized
	s.Hosts = from.hosts
	if len(workload.hosts) > 0 {
		s.Hosts = workload.hosts
	}
	switch {
	case s.Cluster != nil:
		return nil
	case len(s.Hosts) > 0:
		return s.workOutCluster(cmp.Or(strings.Join(from.hostPaths, ", "), s.Workload))
	case from.RealHistory && s.Kind.IsHistory():
		return s.sizeCluster(workload)
	case s.Kind.cluster == "":
		return fmt.Errorf("%s lists pods, which need --cluster FILE with %s, or the output of "+
			`"kubectl get nodes -o json"`, s.Workload, schedulerKey)
	default:
		s.Cluster, err = cluster.Load(s.Kind.cluster)
		return err
	}
}

// modelsOf gives hosts their power, by what the user and the files say.
func (s *Scenario) modelsOf(name string, hosts []site.Host) (site.Models, error) {
	hosts, warnings, err := s.power.Apply(hosts)
	if err != nil {
		return site.Models{}, err
	}
	s.Warnings = append(s.Warnings, warnings...)
	return site.Cluster(name, hosts)
}

func (s *Scenario) workOutCluster(name string) error {
	models, err := s.modelsOf(name, s.Hosts)
	if err != nil {
		return err
	}
	s.Cluster, s.Low, s.High = models.Middle, models.Low, models.High
	s.Assumptions = append(s.Assumptions, models.Assumptions...)
	if s.Kind == pods {
		for _, spec := range []*cluster.Spec{s.Cluster, s.Low, s.High} {
			spec.Scheduler = cluster.Kubernetes
		}
	}
	return nil
}
