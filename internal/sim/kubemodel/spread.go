package kubemodel

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/knowledge"
)

// eligible is the nodes over which a constraint spreads pods, and how many of them each domain has.
// Unless the constraint heeds taints, the scheduler counts cordoned and sleeping nodes too.
type eligible struct {
	hosts   map[*Host]bool
	domains map[string]int
}

func (s *Snapshot) eligibleFor(own *Shape, c *spread) *eligible {
	var keys []string
	for _, other := range own.spreads {
		keys = append(keys, other.key)
	}
	question, affinity := fmt.Sprint(c.key, keys), own.nodeAffinity
	if c.honoursAffinity && affinity != nil {
		question += affinity.id
	}
	if c.heedsTaints {
		question += string(bytesOf(&corev1.PodSpec{Tolerations: own.tolerations}))
	}
	return s.domains.get(question, func() *eligible {
		hosts, domains := map[*Host]bool{}, map[string]int{}
		for _, h := range s.Hosts {
			switch {
			case slices.ContainsFunc(keys, func(key string) bool { _, ok := h.label(key); return !ok }):
			case c.honoursAffinity && affinity != nil && !affinity.metBy(h.Node):
			case c.heedsTaints && own.untolerated(h.Node) != nil:
			default:
				domain, _ := h.label(c.key)
				hosts[h] = true
				domains[domain]++
			}
		}
		return &eligible{hosts, domains}
	})
}

// spreading is how the pods of one constraint are spread.
type spreading struct {
	*spread
	own    *Shape
	shapes []*Shape
	nodes  *eligible
	counts map[string]int
}

func (s *Snapshot) spreadingOf(own *Shape, c *spread, shapes []*Shape) *spreading {
	nodes := s.eligibleFor(own, c)
	isCounted := func(p *Pod, h *Host) bool { return !p.Terminating && nodes.hosts[h] }
	return &spreading{c, own, shapes, nodes, s.count(own, c.key, shapes, isCounted).counts}
}

// spreadTally judges as the scheduler would at this moment if it is to be exact. Otherwise it judges for
// a planner, which will first cordon the pod's node and then empty it.
func (s *Snapshot) spreadTally(own *Shape, c *spread, shapes []*Shape, exact bool) tally {
	g := s.spreadingOf(own, c, shapes)
	t := tally{key: c.key, counts: g.counts, includesSelf: slices.Contains(shapes, own), byHome: c.heedsTaints}
	t.judge = func(home *Host) *condition {
		isCounted := t.includesSelf && g.nodes.hosts[home]
		switch {
		case home == nil, exact && !isCounted:
			return g.even(g.counts, g.fewest(g.counts, len(g.nodes.domains)))
		case !exact && c.key == corev1.LabelHostname && g.evensOut(home):
			return g.even(nil, 0) // the rest is in spreadsOverNodes
		case !exact && c.key == corev1.LabelHostname:
			return g.even(g.counts, 0)
		case !exact && c.heedsTaints:
			counts, domains := g.afterCordon(home)
			return g.even(counts, g.fewest(counts, domains))
		}
		counts := g.counts
		if t.includesSelf {
			domain, _ := home.label(c.key)
			counts = lessBy(counts, domain, 1)
		}
		return g.even(counts, g.fewest(counts, len(g.nodes.domains)))
	}
	return t
}

// fewest returns what the scheduler calls the global minimum.
func (c *spread) fewest(counts map[string]int, domains int) int {
	if len(counts) == 0 || len(counts) < max(domains, c.minDomains) {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(counts)))
}

// even returns the condition that one more pod leaves no domain too far ahead of the emptiest.
func (g *spreading) even(counts map[string]int, fewest int) *condition {
	most := fewest + g.maxSkew
	if g.matches(g.own) {
		most--
	}
	full := maps.Clone(counts)
	maps.DeleteFunc(full, func(_ string, count int) bool { return count <= most })
	hasRoom := func(labelled, listed bool) bool { return labelled && !listed }
	return domainCondition("topology-spread", g.key, full, hasRoom)
}

func (g *spreading) podsOn(h *Host) (count int) {
	for _, p := range h.Pods {
		if !p.Terminating && slices.Contains(g.shapes, p.Shape) {
			count++
		}
	}
	return count
}

// afterCordon returns the counts and the number of domains once a taint has taken a node out of them.
func (g *spreading) afterCordon(h *Host) (counts map[string]int, domains int) {
	if !g.nodes.hosts[h] {
		return g.counts, len(g.nodes.domains)
	}
	domain, _ := h.label(g.key)
	domains = len(g.nodes.domains)
	if g.nodes.domains[domain] == 1 {
		domains--
	}
	return lessBy(g.counts, domain, g.podsOn(h)), domains
}

// evensOut reports whether the global minimum can rise without a node. If not, the node or a missing domain
// keeps it at 0.
func (g *spreading) evensOut(without *Host) bool {
	if !g.heedsTaints {
		return false
	}
	_, domains := g.afterCordon(without)
	return domains >= max(g.minDomains, 1)
}

// fewestAfterEmptying returns the global minimum over nodes that the last pod to leave one will meet.
// Those before it fill up the nodes that have the fewest, unless one of them has no room.
func (g *spreading) fewestAfterEmptying(home *Host) int {
	counts, domains := g.afterCordon(home)
	fewest := g.fewest(counts, domains)
	needs := knowledge.Resources{Named: g.own.requests}
	for before := g.podsOn(home) - 1; before > 0; fewest++ {
		for h := range g.nodes.hosts {
			domain, _ := h.label(g.key)
			if h == home || counts[domain] > fewest {
				continue
			}
			before--
			if before < 0 || !needs.Fits(h.free(needs.Named, anyPod)) {
				return fewest
			}
		}
	}
	return fewest
}

// spreadsOverNodes returns what the required spreads over nodes ask of the moves that empty one, and how many
// replicas those may bring together, or 0 for any number. Unlike a condition, that binds the moves of a plan together.
//
// The conditions name the nodes that have the fewest replicas today. They do not bind the reserve, which would
// keep such a node on for ever, though without it the others would do.
func (s *Snapshot) spreadsOverNodes(own *Shape, home *Host) (conditions []*condition, most int) {
	for _, c := range own.spreads {
		if c.key != corev1.LabelHostname {
			continue
		}
		fewest := 0
		if c.heedsTaints {
			g := s.spreadingOf(own, c, s.matching(&c.term))
			if g.evensOut(home) {
				fewest = g.fewestAfterEmptying(home)
				conditions = append(conditions, g.even(g.counts, fewest))
			}
		}
		if c.matches(own) {
			most = min(cmp.Or(most, math.MaxInt), fewest+c.maxSkew)
		}
	}
	return conditions, most
}
