package kubernetes_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func next(host string) string { return annotated("next", host) }

func TestAMovedPodStaysEvenAfterARestart(t *testing.T) {
	c := newCluster(t, node("n1", ourTaint), node("n2"), node("n3"), pod("web-1", "n1", next("n2")), pod("web-2", "n1", next("none")))
	require.NoError(t, c.evictFrom("n1", "web-1"))
	require.NoError(t, c.evictFrom("n1", "web-1"), "an action may come again")
	require.NoError(t, c.evictFrom("n1", "web-2"), "its workload has shrunk")
	require.ErrorContains(t, c.connect(kubernetes.Settings{}).evictFrom("n2", "web-1-new"), "came to its node less than")
	assert.Equal(t, 2, c.count(http.MethodPost))
}

func TestAPodDoesNotSettleOnANodeThatAnOperatorHasDrained(t *testing.T) {
	c := newCluster(t, node("n1", ourTaint), node("n2"), pod("web-1", "n1", next("n2")))
	require.NoError(t, c.evictFrom("n1", "web-1"))
	require.Contains(t, c.pin("web-1-new"), "came to its node less than")
	view := knowledge.NewView()
	view.Apply(knowledge.Record{Body: &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "n2"}}}})
	view.Apply(knowledge.Record{Body: &knowledge.HostOrder{Host: "n2", Order: knowledge.OrderDrain}})
	c.FollowDrains(view)
	assert.Empty(t, c.pin("web-1-new"))
}

func TestAPodWithNowhereToGoIsNotEvicted(t *testing.T) {
	c := newCluster(t, node("n1"), node("n2", "spec: {taints: [{key: db, effect: NoSchedule}]}"), node("n3", adminCordon), pod("web-1", "n1"))
	err := c.evictFrom("n1", "web-1")
	require.ErrorIs(t, err, loop.ErrPermanent)
	require.ErrorContains(t, err, "(1 cordoned, 1 with the taint db:NoSchedule)")
	assert.Zero(t, c.count(http.MethodPost))
}

func TestAFailedMovePinsItsWorkload(t *testing.T) {
	for host, why := range map[string]string{"": "shop/web-1-new has no node: no room", "n1": "back on n1"} {
		c := newCluster(t, node("n1"), node("n2"), pod("web-1", "n1", next(host)), pod("web-2", "n1"), pod("db-1", "n1"))
		require.ErrorContains(t, c.evictFrom("n1", "web-1"), why)
		c.remove(pod("web-1-new", ""))
		require.Eventually(t, func() bool { _, tasks := c.survey(); return len(tasks) == 2 }, eventually, often)
		assert.Contains(t, c.pin("web-2"), why)
		assert.Empty(t, c.pin("db-1"))
		assert.Equal(t, host == "n1", c.RestsAt("web", time.Now().Add(48*time.Hour)), "one that comes straight back rests longest")
	}
}

func TestEvictionsInFlightHoldTheirRoom(t *testing.T) {
	c := newServer(t, node("n1"), node("n2"), pod("a-1", "n1", cores("3"), next("")), pod("b-1", "n1", cores("3"))).
		connect(kubernetes.Settings{Patience: time.Hour})
	first := make(chan error)
	go func() { first <- c.evictFrom("n1", "a-1") }()
	require.Eventually(t, func() bool { return c.get("pods", "a-1-new") != nil }, eventually, often)

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	require.Error(t, c.Dispatch(ctx, action(knowledge.DoEvict, "shop/b-1", "n1")))
	assert.Equal(t, 1, c.count(http.MethodPost))
	c.put(pod("a-1-new", "n2"))
	assert.NoError(t, <-first)
}

func TestAnEvictionWhoseAnswerIsLostIsFollowedAllTheSame(t *testing.T) {
	c := newCluster(t, node("n1"), node("n2"), pod("web-1", "n1", next("n1")), pod("db-1", "n1"))
	c.hook(http.MethodPost, "/eviction", func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "web-1") {
			c.evict(httptest.NewRecorder(), r, "web-1")
		}
		return fail(w, http.StatusGatewayTimeout, metav1.StatusReasonTimeout)
	})
	require.ErrorContains(t, c.evictFrom("n1", "web-1"), "came back on n1")
	err := c.evictFrom("n1", "db-1")
	require.ErrorContains(t, err, "Timeout")
	assert.NotErrorIs(t, err, loop.ErrPermanent, "that one has not left, and is tried again")
}

func TestAnEvictionWaitsForItsBudgetAndChecksAgain(t *testing.T) {
	refusal, err := os.ReadFile(testenv.Shared(t, "data/captures/k8s-1.34-eviction-429.json"))
	require.NoError(t, err)
	c := newCluster(t, node("n1"), node("n2"), pod("web-1", "n1", next("n2")), pod("db-1", "n1"), budget("web", "web", 0))
	refuse := func(w http.ResponseWriter) bool {
		w.Header().Set("Retry-After", "10")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write(refusal)
		return true
	}
	var refusals atomic.Int32
	c.hook(http.MethodPost, "web-1/eviction", func(w http.ResponseWriter, _ *http.Request) bool { return refusals.Add(1) <= 2 && refuse(w) })
	require.NoError(t, c.evictFrom("n1", "web-1"))
	assert.Equal(t, 3, c.count(http.MethodPost))

	c.hook(http.MethodPost, "db-1/eviction", func(w http.ResponseWriter, _ *http.Request) bool {
		c.put(pod("db-1", "n1", annotated("mapek/do-not-disturb", "true")))
		return refuse(w)
	})
	require.ErrorContains(t, c.evictFrom("n1", "db-1"), "mapek/do-not-disturb")
	assert.Equal(t, 4, c.count(http.MethodPost))
}

func TestPlaceOnlyWaitsAndGivesUpOnAPodThatTheSchedulerRefuses(t *testing.T) {
	c := newCluster(t, node("n1"), pod("web-1", "n1"), pod("odd-1", ""), pod("big-1", "", cores("4")))
	require.NoError(t, c.do(knowledge.DoPlace, "shop/web-1"))
	require.ErrorContains(t, c.do(knowledge.DoPlace, "shop/big-1"), "1 short of cpu")
	assert.Empty(t, c.pin("big-1"), "another node would help")
	require.ErrorIs(t, c.do(knowledge.DoPlace, "shop/odd-1"), loop.ErrPermanent)
	assert.Equal(t, "the scheduler refused it though n1 had room: no room", c.pin("odd-1"))
	assert.Zero(t, c.count(http.MethodPost)+c.count(http.MethodPatch))
}

func TestAPodThatHoldsTheMajorityWaitsForAStartingReplica(t *testing.T) {
	starting := fmt.Sprintf(`{metadata: {creationTimestamp: %q}, status: {conditions: [{type: Ready, status: "False"}]}}`, time.Now().Format(time.RFC3339))
	c := newCluster(t, node("n1"), node("n2"), node("n3"), pod("dns-1", "n1", next("n3")), pod("dns-2", "n2", starting),
		node("n4"), pod("dns-3", "n4"))
	var asked atomic.Int32
	c.hook(http.MethodGet, "/pods/dns-1", func(http.ResponseWriter, *http.Request) bool {
		if asked.Add(1) == 2 {
			assert.Zero(t, c.count(http.MethodPost))
			c.put(pod("dns-2", "n2"))
		}
		return false
	})
	require.NoError(t, c.evictFrom("n1", "dns-1"))
	assert.Greater(t, asked.Load(), int32(1))
}

func TestAPodWaitsForTheNodeThatWasWokenForIt(t *testing.T) {
	justUp := fmt.Sprintf("status: {conditions: [{lastTransitionTime: %q}]}", time.Now().Format(time.RFC3339))
	const noNetwork = "spec: {taints: [{key: node.cilium.io/agent-not-ready, effect: NoSchedule}]}"
	c := newCluster(t, node("fresh", justUp, noNetwork), pod("web-1", ""))
	require.ErrorContains(t, c.do(knowledge.DoPlace, "shop/web-1"), "no node can take", "with no node in mind, it gives up")

	var looks atomic.Int32
	c.hook(http.MethodGet, "/v1/nodes", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("limit") == "1" && looks.Add(1) == 2 {
			c.put(node("fresh", justUp), pod("web-1", "fresh"))
		}
		return false
	})
	onFresh := action(knowledge.DoPlace, "shop/web-1", "")
	onFresh.With = knowledge.Data{{Name: "host", Value: knowledge.String("fresh")}}
	assert.NoError(t, c.Dispatch(t.Context(), onFresh))
}
