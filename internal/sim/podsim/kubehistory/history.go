// Package kubehistory reads what a Kubernetes cluster has run, for package podsim: one moment from
// the objects that kubectl prints, or a period from the series of kube-state-metrics.
package kubehistory

import (
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/site"
)

// History is a cluster with its pods, ready to simulate.
type History struct {
	// Pods are in order of their start.
	Pods    []podsim.Pod
	Objects podsim.Objects
	// Hosts are the nodes that were ever ready. When they were not is in Objects.
	Hosts []site.Host
	// Start is zero for one moment, which is held for Length.
	Start       time.Time
	Length      time.Duration
	Assumptions []site.Assumption
	Warnings    []string
}

// podLife is a pod and when it was wanted, on the clock of the run.
type podLife struct {
	// name is unlike that of any other.
	name       string
	manifest   *corev1.Pod
	start, end time.Duration
	readyAfter time.Duration
}

// nodeLife is a node and when it was not to be had.
type nodeLife struct {
	manifest *corev1.Node
	absences []podsim.Absence
	// typical is a time at which it had its usual DaemonSet pods.
	typical time.Duration
}

func (h *History) assume(format string, args ...any) {
	h.Assumptions = append(h.Assumptions, site.Assumption(fmt.Sprintf(format, args...)))
}

// Load reads files that [Holds] accepts, as one history. OwnCluster says that the user has described
// the hosts, so that the files need no nodes, and a pod counts whichever node it had.
func Load(paths []string, ownCluster bool) (*History, error) {
	h := &History{}
	present, series, err := h.read(paths)
	if err != nil {
		return nil, err
	}
	if err := h.build(present, series, ownCluster); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return h, nil
}

// LoadNodes reads files of nodes alone. The history has no pods and no length.
func LoadNodes(paths []string) (*History, error) {
	h := &History{}
	present, _, err := h.read(paths)
	if err != nil {
		return nil, err
	}
	if err := h.addNodes(present.nodeLives(), nil); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return h, nil
}

// read returns no metrics if no file has any.
func (h *History) read(paths []string) (present *dump, series *metrics, err error) {
	present = newDump()
	for _, path := range paths {
		if !promjson.IsFile(path) {
			if err := scanFile(path, present.add); err != nil {
				return nil, nil, err
			}
			continue
		}
		if series == nil {
			series = newMetrics()
		}
		warnings, err := promjson.ReadFile(path, series.add)
		if err != nil {
			return nil, nil, err
		}
		h.Warnings = append(h.Warnings, warnings...)
	}
	if series != nil && len(series.seen) == 0 {
		return nil, nil, fmt.Errorf("%s: Prometheus's answers have no series of kube-state-metrics with its __name__",
			strings.Join(paths, ", "))
	}
	if present.repeated != "" {
		h.Warnings = append(h.Warnings, present.repeated+" is listed twice, and counts once: "+
			"the objects are read as one moment, so give those of one time and one cluster")
	}
	return present, series, nil
}

func (h *History) build(present *dump, series *metrics, ownCluster bool) (err error) {
	var nodes []nodeLife
	var pods []podLife
	if series == nil {
		nodes, pods, err = h.moment(present)
	} else {
		nodes, pods, err = h.period(series, present)
	}
	if err != nil {
		return err
	}
	if len(nodes) == 0 && !ownCluster {
		return errors.New(`there are pods but no nodes: add the output of "kubectl get nodes -o json", ` +
			"or give --cluster FILE")
	}
	if err := h.addNodes(nodes, pods); err != nil {
		return err
	}
	h.addPods(pods, ownCluster)
	h.addStorage(present)
	h.Objects.Budgets = append(h.Objects.Budgets, inOrder(present.budgets)...)
	if len(h.Objects.Budgets) == 0 {
		h.assume("No PodDisruptionBudget was found, so none limits evictions.")
	}
	return nil
}
