package kubemodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/knowledge"
)

// SteerTaint is on the nodes that an evicted pod's replacement must not get, until that has a node.
// Since it only prefers, it keeps no pod waiting, even if a crash leaves it behind.
//
// The scheduler counts a node's PreferNoSchedule taints, and takes off 300 points for the highest count
// and its share of that for a lower one. So all the nodes to avoid are brought to the same count, in
// which a soft cordon is one. They then lose more than resources and images can give.
var SteerTaint = corev1.Taint{Key: "mapek/keep-apart", Effect: corev1.TaintEffectPreferNoSchedule}

var softCordon = corev1.Taint{Key: SoftCordonTaint, Effect: corev1.TaintEffectPreferNoSchedule}

const (
	// maxSteered bounds the nodes that one eviction taints. A service's replicas bar four at most, and
	// for a preference that bars more the scheduler has scores of its own.
	maxSteered = 20
	// heavySteering is the count on the nodes to avoid if the room has a soft cordon. It leads by 240 points.
	heavySteering = 5
)

// IsSteer picks the [SteerTaint], and its numbered copies.
func IsSteer(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, SteerTaint.Key) }

// SteerTaints returns those that a node must have for some moves.
func SteerTaints(node string, moves []Move) (taints []corev1.Taint) {
	for i := range CountSteerTaints(node, moves) {
		taint := SteerTaint
		if i > 0 {
			taint.Key += fmt.Sprint("-", i+1) // a node can have each key only once
		}
		taints = append(taints, taint)
	}
	return taints
}

// CountSteerTaints returns the number of [SteerTaints].
func CountSteerTaints(node string, moves []Move) (count int) {
	for i := range moves {
		if moves[i].isPending() {
			count = max(count, moves[i].taints[node])
		}
	}
	return count
}

// Route is where an evicted pod's replacement is to go.
type Route struct {
	// Room is the node that is counted on to take it, until it is bound.
	Room string
	// Barred are the nodes that the scheduler would allow and a separation does not, each with that one's name.
	Barred map[string]string
	// Steered are those of them that have [SteerTaints] meanwhile, and taints says how many.
	Steered []string
	taints  map[string]int
	// weight is the count of the loop's soft taints to which those bring a barred node.
	weight int
}

// ReliesOn reports whether a change in a node's cordon, hard or soft, could send the pod to a barred one.
func (r Route) ReliesOn(node string) bool {
	return len(r.Barred) > 0 && (r.Room == node || r.Barred[node] != "")
}

// FindRoute returns a route with no room, and what stands in the way, if a pod has nowhere to go.
// As for the scheduler, a node with a soft cordon is the last resort.
func (s *Snapshot) FindRoute(p *Pod, preferred string) (_ Route, obstacles string) {
	required, separations := s.requirements(p), s.separations(p)
	r := Route{Barred: map[string]string{}, weight: 1}
	var barred []*Host
	for _, h := range s.Hosts {
		broken := slices.IndexFunc(separations, func(c *condition) bool { return !c.metBy(h.Node) })
		// A full node is among them, since room may come free at any moment.
		if broken >= 0 && h.Name != p.Node && h.bar(p, required) == "" {
			r.Barred[h.Name] = separations[broken].kind
			barred = append(barred, h)
		}
	}
	conditions := slices.Concat(required, separations)
	if len(barred) > 0 {
		conditions = append(conditions, p.outscores(barred))
	}
	welcomes := &condition{metBy: func(n *Node) bool { return p.softCordonsOn(n) == 0 }}
	r.Room, _ = s.findRoom(p, preferred, append(slices.Clip(conditions), welcomes))
	if r.Room == "" {
		r.weight = heavySteering
		r.Room, obstacles = s.findRoom(p, preferred, conditions)
	}
	s.steerOff(&r, p, barred)
	return r, obstacles
}

// steerOff chooses the taints that keep a pod off some nodes.
func (s *Snapshot) steerOff(r *Route, p *Pod, barred []*Host) {
	// Those with the most replicas come first, and then the emptiest, which the scheduler favours.
	counts, _ := s.replicasOf(p.service)
	slices.SortStableFunc(barred, func(a, b *Host) int {
		return cmp.Or(counts[b.Name]-counts[a.Name], len(a.Pods)-len(b.Pods))
	})
	r.taints = map[string]int{}
	for _, h := range barred {
		lacking := r.weight - p.softCordonsOn(h.Node)
		if lacking > 0 && len(r.Steered) < maxSteered {
			r.Steered = append(r.Steered, h.Name)
			r.taints[h.Name] = lacking
		}
	}
}

// outscores is met by the nodes that the scheduler prefers to some others, once those have the steering taint.
func (s *Shape) outscores(others []*Host) *condition {
	fewest := s.softTaintsOn(others[0].Node)
	for _, h := range others {
		fewest = min(fewest, s.softTaintsOn(h.Node))
	}
	hasNoMore := func(n *Node) bool { return s.softTaintsOn(n) <= fewest }
	return &condition{kind: "a PreferNoSchedule taint, which would send it to a replica", metBy: hasNoMore}
}

func (s *Shape) softTaintsOn(n *Node) (count int) {
	for i := range n.softTaints {
		if !tolerates(s.tolerations, &n.softTaints[i]) {
			count++
		}
	}
	return count
}

func (s *Shape) softCordonsOn(n *Node) int {
	if n.SoftCordoned && !tolerates(s.tolerations, &softCordon) {
		return 1
	}
	return 0
}

// Reluctance counts the PreferNoSchedule taints of a node that a pod does not tolerate, the loop's own among them.
func (s *Shape) Reluctance(n *Node) int {
	count := s.softTaintsOn(n) + s.softCordonsOn(n)
	if n.SteerTaints > 0 && !tolerates(s.tolerations, &SteerTaint) {
		count += n.SteerTaints
	}
	return count
}

// mustGoAlone reports whether a move has to wait for those whose replacements have no node yet. The
// scheduler may put each of them elsewhere than in its room, which must not cost any its separations.
func (s *Snapshot) mustGoAlone(next Move, pending []Move) bool {
	if len(pending) == 0 {
		return false
	}
	if s.mayMeet(next.Pod, pending) {
		return true
	}
	all := append(slices.Clone(pending), next)
	for _, m := range all {
		spoils := func(other Move) bool {
			return slices.Contains(other.Steered, m.Room) || len(other.Steered) > 0 && other.weight > m.weight
		}
		if len(m.Barred) > 0 && (slices.ContainsFunc(all, spoils) || !s.hasRoomBesideAll(m, all)) {
			return true
		}
	}
	return false
}

// mayMeet reports whether a pod and some that are on the move could together break a separation.
func (s *Snapshot) mayMeet(p *Pod, pending []Move) bool {
	moving := 0
	for _, m := range pending {
		isAbout := func(wish *preference) bool { return slices.Contains(wish.shapes, m.Pod.Shape) }
		if slices.ContainsFunc(s.preferencesOf(p.Shape), isAbout) {
			return true
		}
		if p.service != "" && m.Pod.service == p.service {
			moving++
		}
	}
	counts, most := s.replicasOf(p.service)
	fullest := 0
	for name, count := range counts {
		if name != p.Node {
			fullest = max(fullest, count)
		}
	}
	return moving > 0 && fullest+moving >= most
}

// hasRoomBesideAll reports whether a move's room would take its pod even after those of all the other moves.
func (s *Snapshot) hasRoomBesideAll(m Move, all []Move) bool {
	room := s.byName[m.Room]
	if room == nil {
		return false
	}
	free := room.free(m.Pod.requests, func(p *Pod) bool {
		return p.Terminating || !isAmong(all, p)
	})
	for _, other := range all {
		if other.Pod.UID != m.Pod.UID {
			free.Take(knowledge.Resources{Named: other.Pod.requests})
		}
	}
	return knowledge.Resources{Named: m.Pod.requests}.Fits(free)
}
