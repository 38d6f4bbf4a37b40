package kubernetes_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// powerPath is where the stand-in plays the nodes' BMCs.
const powerPath = "/bmc/power"

// allowActions has the cluster answer a loop that acts: it plays the controllers, a simple scheduler and the BMCs.
func (c *churn) allowActions() {
	var stored sync.Map
	c.server.hook(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) bool {
		folder, name := path.Split(r.URL.Path)
		selected, selects := strings.CutPrefix(r.FormValue("fieldSelector"), "spec.nodeName=")
		switch {
		case strings.HasSuffix(folder, "/nodes/"): // the server keeps a node from when it is first asked for
			once, _ := stored.LoadOrStore(name, new(sync.Once))
			once.(*sync.Once).Do(func() { c.server.put(numberedNode(nodeNumber(name))) })
			return false
		case strings.HasSuffix(folder, "/pods/"):
			return c.getPod(w, name)
		case selects:
			return c.listPodsOn(w, nodeNumber(selected))
		default:
			return false
		}
	})
	c.server.hook(http.MethodPost, "/eviction", c.evict)
	c.server.hook(http.MethodPost, powerPath, c.switchPower)
}

func nodeNumber(name string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "n"))
	return number
}

// find returns the replica that has a name now. The caller holds the lock.
func (c *churn) find(name string) (found replica, exists bool) {
	number, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	found = c.replicas[number%manyPods]
	return found, found.name() == name
}

func (c *churn) getPod(w http.ResponseWriter, name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, exists := c.find(name)
	if !exists {
		return fail(w, http.StatusNotFound, metav1.StatusReasonNotFound)
	}
	p := c.podOf(found)
	p.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	reply(w, p)
	return true
}

func (c *churn) listPodsOn(w http.ResponseWriter, node int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	for _, number := range c.onNode[node] {
		list.Items = append(list.Items, *c.podOf(c.replicas[number]))
	}
	reply(w, list)
	return true
}

func (c *churn) evict(w http.ResponseWriter, r *http.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh, exists := c.find(path.Base(path.Dir(r.URL.Path)))
	if !exists {
		return fail(w, http.StatusNotFound, metav1.StatusReasonNotFound)
	}
	fresh.evictions++
	c.replace(fresh)
	w.WriteHeader(http.StatusCreated)
	reply(w, metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess})
	return true
}

// replace puts a new pod in its replica's place. The caller holds the lock.
func (c *churn) replace(fresh replica) {
	old := c.replicas[fresh.number]
	c.onNode[old.node] = slices.DeleteFunc(c.onNode[old.node], func(number int) bool { return number == old.number })
	fresh.node = c.schedule(fresh)
	c.onNode[fresh.node] = append(c.onNode[fresh.node], fresh.number)
	c.replicas[fresh.number] = fresh
	c.replacements = append(c.replacements, replacement{old, fresh, metav1.Now()})
}

// schedule returns the first node of a replica's zone and pool, from its own on, that has room, no other replica
// of its workload and no taint. Failing that, it returns the first such node that has only a soft cordon.
func (c *churn) schedule(r replica) (node int) {
	const alikeEvery, mostPods = 30, 50 // there are three zones and ten pools
	isSibling := func(number int) bool { return number/replicas == r.number/replicas }
	var softCordoned []int
	node = r.node
	for range manyNodes / alikeEvery {
		if len(c.onNode[node]) < mostPods && !slices.ContainsFunc(c.onNode[node], isSibling) {
			switch taints := c.taintsOf(node); {
			case len(taints) == 0:
				return node
			case len(taints) == 1 && taints[0].Key == kubemodel.SoftCordonTaint:
				softCordoned = append(softCordoned, node)
			}
		}
		node += alikeEvery
		if node >= manyNodes {
			node %= alikeEvery
		}
	}
	return append(softCordoned, r.node)[0]
}

func (c *churn) taintsOf(node int) []corev1.Taint {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	if n, stored := c.server.objects["nodes"][fmt.Sprint("n", node)].(*corev1.Node); stored {
		return n.Spec.Taints
	}
	return nil
}

// switchPower makes a node ready, or not, at once. The loop has cordoned it before, so the server has it.
func (c *churn) switchPower(_ http.ResponseWriter, r *http.Request) bool {
	var order struct{ Action, Subject string }
	assert.NoError(c.server.t, json.NewDecoder(r.Body).Decode(&order))
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}
	ready.LastTransitionTime = metav1.Now()
	if order.Action == knowledge.DoPowerOn {
		ready.Status = corev1.ConditionTrue
	}
	n := c.server.node(order.Subject)
	n.Status.Conditions = []corev1.NodeCondition{ready}
	c.server.put(n)
	return true
}
