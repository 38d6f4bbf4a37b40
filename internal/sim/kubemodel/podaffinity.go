package kubemodel

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// anyNamespace stands for all of them.
const anyNamespace = ""

// podAffinity is what a pod asks of the pods around it.
type podAffinity struct {
	near, away []*term
	spreads    []*spread
	// The scheduler only scores these.
	preferablyAway   []*term
	preferredSpreads []*spread
	// apart is shared by pods of which no two may be on one node, and is empty for others.
	apart string
	// apartBecause is set if its owner may not have meant that.
	apartBecause string
}

// term picks some pods, and names the label whose values divide the nodes into domains.
type term struct {
	namespaces []string
	selector   labels.Selector
	key        string
}

func (t *term) matches(pods *Shape) bool {
	return (t.namespaces[0] == anyNamespace || slices.Contains(t.namespaces, pods.Namespace)) &&
		t.selector.Matches(pods.labels)
}

// spread is a topology spread constraint.
type spread struct {
	term
	maxSkew, minDomains          int
	honoursAffinity, heedsTaints bool
}

// antiAffinity is an anti-affinity term, with the pods that have it.
type antiAffinity struct {
	*term
	owner *Shape
}

// antiAffinities are the terms of placed pods, by the namespace that they are about.
type antiAffinities map[string][]antiAffinity

func (a antiAffinities) add(owner *Shape, terms []*term) {
	for _, t := range terms {
		for _, namespace := range t.namespaces {
			a[namespace] = append(a[namespace], antiAffinity{t, owner})
		}
	}
}

func (a antiAffinities) remove(owner *Shape, terms []*term) {
	for _, t := range terms {
		for _, namespace := range t.namespaces {
			unlist(a, namespace, antiAffinity{t, owner})
		}
	}
}

// readPodAffinity reads as much as it can even if it fails, since anti-affinity also binds other pods.
func (s *Shape) readPodAffinity(spec *corev1.PodSpec) (err error) {
	read := func(written []corev1.PodAffinityTerm) (terms []*term) {
		for i := range written {
			t, failure := s.termOf(&written[i])
			terms = append(terms, t)
			if failure != nil {
				err = failure
			}
		}
		return terms
	}
	if a := spec.Affinity; a != nil && a.PodAffinity != nil {
		s.near = read(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		s.away = read(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	s.readPreferences(spec)
	for _, c := range spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		constraint, failure := s.spreadOf(&c)
		s.spreads = append(s.spreads, constraint)
		if failure != nil {
			err = failure
		}
	}
	s.findApart()
	return err
}

const sleepersAreDomains = "its topology spread over nodes has maxSkew 1 and counts sleeping nodes, " +
	"so no node may take a second replica: set nodeTaintsPolicy: Honor"

// findApart looks for a constraint that lets no two of the pods share a node.
func (s *Shape) findApart() {
	isAmongItself := func(t *term) bool { return t.key == corev1.LabelHostname && t.matches(s) }
	groupOf := func(t *term) string { return fingerprint(fmt.Append(nil, t.namespaces, t.selector)) }
	if i := slices.IndexFunc(s.away, isAmongItself); i >= 0 {
		s.apart = groupOf(s.away[i])
		return
	}
	for _, c := range s.spreads {
		// An emptied node stays a domain with no pod, so no other may hold two.
		if c.maxSkew == 1 && !c.heedsTaints && isAmongItself(&c.term) {
			s.apart = groupOf(&c.term)
			s.apartBecause = sleepersAreDomains
			return
		}
	}
}

// readPreferences ignores errors, since a term that has been widened only keeps more pods apart.
func (s *Shape) readPreferences(spec *corev1.PodSpec) {
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, weighted := range a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			t, _ := s.termOf(&weighted.PodAffinityTerm)
			s.preferablyAway = append(s.preferablyAway, t)
		}
	}
	for _, c := range spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.ScheduleAnyway {
			constraint, _ := s.spreadOf(&c)
			s.preferredSpreads = append(s.preferredSpreads, constraint)
		}
	}
}

// termOf widens what it cannot evaluate to every pod or namespace.
func (s *Shape) termOf(written *corev1.PodAffinityTerm) (*term, error) {
	t := &term{namespaces: slices.Compact(slices.Sorted(slices.Values(written.Namespaces))), key: written.TopologyKey}
	var err error
	t.selector, err = metav1.LabelSelectorAsSelector(written.LabelSelector)
	if err != nil {
		t.selector, err = labels.Everything(), fmt.Errorf("mapek cannot evaluate one of its pod selectors: %w", err)
	}
	switch by := written.NamespaceSelector; {
	case by != nil:
		t.namespaces = []string{anyNamespace}
		if len(by.MatchLabels)+len(by.MatchExpressions) > 0 {
			err = errors.New("its affinity selects namespaces by label, which mapek cannot evaluate")
		}
	case len(t.namespaces) == 0:
		t.namespaces = []string{s.Namespace}
	}
	return t, err
}

func (s *Shape) spreadOf(c *corev1.TopologySpreadConstraint) (*spread, error) {
	selector := c.LabelSelector.DeepCopy()
	for _, key := range c.MatchLabelKeys {
		if value, ok := s.labels[key]; ok && selector != nil {
			metav1.AddLabelToSelector(selector, key, value)
		}
	}
	t, err := s.termOf(&corev1.PodAffinityTerm{LabelSelector: selector, TopologyKey: c.TopologyKey})
	constraint := &spread{
		term: *t, maxSkew: int(c.MaxSkew),
		honoursAffinity: c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor,
		heedsTaints:     c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
	}
	if c.MinDomains != nil {
		constraint.minDomains = int(*c.MinDomains)
	}
	return constraint, err
}
