package kubernetes_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
	"github.com/mapek-project/mapek/internal/server/handback"
)

// standIn makes the server the cluster of a program that names none.
func (s *server) standIn() {
	s.t.Setenv("KUBERNETES_SERVICE_HOST", "")
	s.t.Setenv("KUBECONFIG", s.kubeconfig)
}

func TestAHandBackStopsTheLoopOnlyIfItCanDoItsWork(t *testing.T) {
	const (
		cluster  = "connectors: [{name: c, actions: [cordon, uncordon], kubernetes: {}}]\n"
		power    = "effectors: [{name: p, actions: [power_on, power_off], webhook: {url: {env: MAPEK_TEST_UNSET}}}]\n"
		misspelt = "mode: act\nconectors: []"
		acting   = "mode: act\n" + cluster
		unable   = "mode: act\nconnectors: [{name: c, kubernetes: {}}]"

		asleepAndCordoned = "{spec: {unschedulable: true, taints: [{key: mapek/cordoned, effect: NoSchedule}]}, " +
			"status: {conditions: [{status: Unknown}]}}"
	)
	for name, c := range map[string]struct {
		config, marks   string
		stops, succeeds bool
		said            string
	}{
		"observe":                   {cluster, ourTaint, false, true, "nothing to hand back"},
		"a drained node":            {acting, ourTaint, true, true, "n1: uncordoned\nno node is asleep or marked"},
		"no right to uncordon":      {unable, ourTaint, true, false, "still asleep or marked: n1"},
		"an administrator's cordon": {acting, asleepAndCordoned, true, false, "n1: not woken: it is left alone"},
		"no scheduler":              {"mode: act\n" + power, "{}", false, false, "run `mapek wake-all` in its pod"},
		"no secret, and no mark":    {acting + power, "{}", true, true, "no node is asleep or marked"},
		"no secret, and a sleeper":  {acting + power, asleep, false, false, "MAPEK_TEST_UNSET"},
		"a mistake, and no mark":    {misspelt, "{}", true, true, "no node is asleep or marked"},
		"a mistake, and a sleeper":  {misspelt, asleep, false, false, "conectors"},
	} {
		t.Run(name, func(t *testing.T) {
			newServer(t, node("n1", c.marks)).standIn()
			var out strings.Builder
			var stopped bool
			run := handback.HandBack{Config: filepath.Join(t.TempDir(), "mapek.yaml"), Out: &out}
			run.StopLoop = func(context.Context) error {
				stopped = true
				return nil
			}
			require.NoError(t, os.WriteFile(run.Config, []byte(c.config), 0o600))

			err := run.Run(t.Context())
			assert.Contains(t, fmt.Sprint(out.String(), err), c.said)
			assert.Equal(t, c.stops, stopped)
			assert.Equal(t, c.succeeds, err == nil, "%v", err)
		})
	}
}

func TestStoppingALoopWaitsForItsPodButNotForOneOnADeadNode(t *testing.T) {
	ending := pod("mapek-0", "n1", deletedAgo(0))
	s := newServer(t, ending, pod("stuck", "dead", deletedAgo(time.Minute)))
	s.standIn()
	var deleted atomic.Bool
	const path = "/apis/apps/v1/namespaces/site/statefulsets/mapek"
	s.hook(http.MethodDelete, path, func(http.ResponseWriter, *http.Request) bool {
		deleted.Store(true)
		return true
	})
	var looks atomic.Int32
	s.hook(http.MethodGet, "/namespaces/site/pods", func(http.ResponseWriter, *http.Request) bool {
		if looks.Add(1) == 2 {
			s.remove(ending)
		}
		return false
	})
	loop := kubernetes.Installation{Namespace: "site", Workloads: []string{"statefulset/mapek", "deployment/gone"}}
	require.NoError(t, loop.Stop(t.Context(), zerolog.Nop()))
	assert.True(t, deleted.Load())
	assert.EqualValues(t, 2, looks.Load())

	s.hook(http.MethodDelete, "/deployments/gone", func(w http.ResponseWriter, _ *http.Request) bool {
		return fail(w, http.StatusForbidden, metav1.StatusReasonForbidden)
	})
	assert.ErrorContains(t, loop.Stop(t.Context(), zerolog.Nop()), "cannot delete deployment/gone")
}

func TestOnlyWorkloadsCanBeNamedForDeletion(t *testing.T) {
	for _, workload := range []string{"mapek", "statefulset/", "namespace/mapek"} {
		loop := kubernetes.Installation{Workloads: []string{workload}}
		require.ErrorContains(t, loop.Check(), "neither statefulset/NAME")
	}
	assert.ErrorContains(t, kubernetes.Installation{Pods: "a in b"}.Check(), "not a label selector")
}
