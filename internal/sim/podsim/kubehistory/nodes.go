package kubehistory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
)

const megabyte = 1 << 20

// addNodes gives each node the DaemonSet and static pods among some pods.
func (h *History) addNodes(nodes []nodeLife, pods []podLife) error {
	daemons := map[string][]podLife{}
	for _, pod := range pods {
		if kubemodel.IsNodeBound(pod.manifest) {
			daemons[pod.manifest.Spec.NodeName] = append(daemons[pod.manifest.Spec.NodeName], pod)
		}
	}
	h.Objects.Nodes = map[string]*podsim.RealNode{}
	var down []string
	for _, life := range nodes {
		node := realNode(life, daemons[life.manifest.Name])
		h.Objects.Nodes[life.manifest.Name] = node
		if slices.Contains(life.absences, podsim.Absence{To: fleet.Never}) {
			down = append(down, life.manifest.Name)
			continue
		}
		host := hostOf(node.Manifest)
		if host.Cores == 0 {
			return fmt.Errorf("the node %s has no cpu in its capacity", humantext.Quote(host.Name))
		}
		h.Hosts = append(h.Hosts, host)
	}
	if len(down) > 0 && len(h.Hosts) == 0 {
		return errors.New("no node is ready")
	}
	if len(down) > 0 {
		h.assume("Nodes that were not ready stay off and draw nothing (%s, such as %s).",
			humantext.Count(len(down), "node"), humantext.Quote(down[0]))
	}
	return nil
}

func realNode(life nodeLife, daemons []podLife) *podsim.RealNode {
	manifest := life.manifest.DeepCopy()
	status := &manifest.Status
	if len(status.Allocatable) == 0 {
		status.Allocatable = status.Capacity.DeepCopy() // the API server's default
	}
	if len(status.Capacity) == 0 {
		status.Capacity = status.Allocatable.DeepCopy()
	}
	removeLoopsMarks(manifest)
	node := &podsim.RealNode{Manifest: manifest, Absences: life.absences}
	for _, daemon := range daemons {
		if life.typical < daemon.start || life.typical >= daemon.end {
			continue
		}
		requests := requestsOf(daemon.manifest)
		node.DaemonMillicores += requests.Cpu().MilliValue()
		requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
		subtract(status.Allocatable, requests)
		if kubemodel.KeepsNodeOn(daemon.manifest) {
			manifest.Annotations[knowledge.LabelProtected] = "true"
		}
	}
	return node
}

// removeLoopsMarks takes off what a running loop has put on a node, which the simulated one must do itself.
func removeLoopsMarks(node *corev1.Node) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return kubemodel.IsCordon(taint) || kubemodel.IsSteer(taint) || taint.Key == kubemodel.SoftCordonTaint
	})
	if node.Annotations == nil {
		node.Annotations = map[string]string{}
	}
	delete(node.Annotations, kubemodel.SleepAnnotation)
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}

// subtract leaves no amount below zero.
func subtract(from, taken corev1.ResourceList) {
	for name, amount := range taken {
		left, offered := from[name]
		if !offered {
			continue
		}
		left.Sub(amount)
		if left.Sign() < 0 {
			left = resource.Quantity{}
		}
		from[name] = left
	}
}

func hostOf(node *corev1.Node) site.Host {
	capacity := node.Status.Capacity
	host := site.Host{
		Name: node.Name, Cores: int(capacity.Cpu().Value()), Labels: maps.Clone(node.Labels),
		MemoryMB: knowledge.Megabytes(capacity.Memory().Value() / megabyte),
	}
	var gpus int64
	for name, amount := range capacity {
		if strings.HasSuffix(string(name), "/gpu") {
			gpus += amount.Value()
		}
	}
	if gpus > 0 {
		host.Resources.Set("gpu", knowledge.Units(gpus))
	}
	return host
}
