//go:build bed

// Package stage gives a test the bed's Kubernetes, with nodes that it plays itself.
// There is one cluster, so its tests cannot run in parallel.
package stage

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// Stage is the cluster for the length of one test.
type Stage struct {
	t      *testing.T
	bed    string
	client *http.Client
	// hadOutage says that the test has stopped the API server.
	hadOutage bool

	// serving is held while the kubelets work, so that a node says nothing once it is off.
	serving sync.RWMutex
	powered map[string]bool
	boots   map[string]int
	// readySince is when each kubelet last started.
	readySince map[string]meta.Time
	// booting holds the nodes that have power, and whose kubelet has not started.
	booting   map[string]bool
	bootsHeld bool

	mu       sync.Mutex
	switches []Switch
}

// New returns a cluster with no nodes and no workloads. Call it before [rig.New], so that the
// loop is stopped before the cluster is cleared.
func New(t *testing.T) *Stage {
	t.Helper()
	s := &Stage{t: t, bed: rig.Bed(t), powered: map[string]bool{}, boots: map[string]int{}, booting: map[string]bool{}}
	s.readySince = map[string]meta.Time{}
	s.client = s.newClient()
	var kubelets sync.WaitGroup
	kubelets.Go(func() { s.every(t.Context(), heartbeatPeriod, s.beat) })
	kubelets.Go(func() { s.every(t.Context(), podPeriod, s.runPods) })
	t.Cleanup(func() {
		kubelets.Wait()
		s.StartAPIServer()
		if t.Failed() {
			state, _ := s.TryKubectl("", "get", "nodes,pods", "--all-namespaces", "--output=wide")
			t.Log("the cluster:\n", state)
		}
		if s.hadOutage {
			s.awaitControllers()
		}
		s.clear()
	})
	return s
}

// TryKubectl runs kubectl as the administrator, and returns what it prints on both outputs.
func (s *Stage) TryKubectl(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "kubectl", args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Kubectl runs a command that must work.
func (s *Stage) Kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.TryKubectl("", args...)
	require.NoError(s.t, err, out)
	return out
}

// Apply creates or changes the objects of a YAML text.
func (s *Stage) Apply(manifests string) {
	s.t.Helper()
	out, err := s.TryKubectl(manifests, "apply", "--filename=-")
	require.NoError(s.t, err, out)
}

// Pods returns those of all namespaces.
func (s *Stage) Pods() []core.Pod {
	s.t.Helper()
	var pods core.PodList
	require.NoError(s.t, s.call(http.MethodGet, "/api/v1/pods", nil, &pods))
	return pods.Items
}

// Running returns the names of the pods that run and are not being deleted, by node.
func (s *Stage) Running() map[string][]string {
	s.t.Helper()
	running := map[string][]string{}
	for _, pod := range s.Pods() {
		if podReady(pod) && pod.DeletionTimestamp == nil {
			running[pod.Spec.NodeName] = append(running[pod.Spec.NodeName], pod.Name)
		}
	}
	return running
}

// AwaitRunning waits until exactly so many pods run.
func (s *Stage) AwaitRunning(count int) {
	s.t.Helper()
	rig.Await(s.t, "all the pods run", func() bool {
		total := 0
		for _, pods := range s.Running() {
			total += len(pods)
		}
		return total == count
	})
}

// workloads are the collections of a namespace that are emptied after a test, owners first.
var workloads = []struct{ api, kind string }{
	{"/apis/apps/v1", "deployments"}, {"/apis/apps/v1", "replicasets"}, {"/apis/apps/v1", "daemonsets"},
	{"/apis/apps/v1", "statefulsets"}, {"/apis/batch/v1", "jobs"}, {"/apis/policy/v1", "poddisruptionbudgets"},
	{"/api/v1", "pods"}, {"/api/v1", "persistentvolumeclaims"},
}

func (s *Stage) clear() {
	var namespaces core.NamespaceList
	require.NoError(s.t, s.call(http.MethodGet, "/api/v1/namespaces", nil, &namespaces))
	var collections []string
	for _, namespace := range namespaces.Items {
		for _, w := range workloads {
			collections = append(collections, w.api+"/namespaces/"+namespace.Name+"/"+w.kind)
		}
	}
	collections = append(collections, "/api/v1/persistentvolumes", "/api/v1/nodes")

	// A controller may replace a pod just as its owner goes, so go on until a round finds nothing.
	rig.Await(s.t, "the cluster is empty", func() bool {
		found := 0
		for _, collection := range collections {
			var deleted struct{ Items []struct{} }
			if s.call(http.MethodDelete, collection+"?gracePeriodSeconds=0&propagationPolicy=Background", nil, &deleted) != nil {
				return false
			}
			found += len(deleted.Items)
		}
		return found == 0
	})
}
