// Package topology joins what rule files say of how things are connected with what sensors report.
package topology

import (
	"iter"

	"github.com/mapek-project/mapek/knowledge"
)

// Topology is the part that rule files declare. The zero value declares nothing.
type Topology struct {
	// Labels holds each subject's labels.
	Labels map[string]map[string]string
	// Sources holds, for each relation and subject, the subjects that lead directly to it.
	Sources map[string]map[string][]string
}

// Label returns a subject's label, or "". A sensor's word goes before a file's, and a task that
// lacks the label has its host's.
func (t *Topology) Label(view *knowledge.View, subject, name string) string {
	task := view.Task(subject)
	if task != nil {
		if own := t.either(task.Labels, subject, name); own != "" {
			return own
		}
		subject = task.Host
	}
	if host := view.Host(subject); host != nil {
		return t.either(host.Labels, subject, name)
	}
	return t.Labels[subject][name]
}

func (t *Topology) either(reported map[string]string, subject, name string) string {
	if value := reported[name]; value != "" {
		return value
	}
	return t.Labels[subject][name]
}

// HostLink is the link from a task to its host.
const HostLink = "host"

// Upstream lists all that a subject depends on through some links, nearest first, and never the
// subject itself. A link is a relation, a label whose value is another subject, or [HostLink].
func (t *Topology) Upstream(view *knowledge.View, subject string, links []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{subject: true, "": true}
		for queue := []string{subject}; len(queue) > 0; queue = queue[1:] {
			for _, link := range links {
				for _, source := range t.sources(view, queue[0], link) {
					if seen[source] {
						continue
					}
					if !yield(source) {
						return
					}
					seen[source] = true
					queue = append(queue, source)
				}
			}
		}
	}
}

func (t *Topology) sources(view *knowledge.View, subject, link string) []string {
	if relation, ok := t.Sources[link]; ok {
		return relation[subject]
	}
	if link == HostLink {
		if task := view.Task(subject); task != nil {
			return []string{task.Host}
		}
	}
	return []string{t.Label(view, subject, link)}
}
