package lint

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/topology"
	"github.com/mapek-project/mapek/knowledge"
)

// A sensor may report any label, so one that the files do not declare is no slip in itself. One
// that is a letter away from a known label is.

// maxCompared bounds the names that each name is compared with.
const maxCompared = 200

var builtinLabels = []string{
	knowledge.LabelProtected, knowledge.LabelPinned, knowledge.LabelApart,
	knowledge.LabelDrained, knowledge.LabelCordoned, knowledge.LabelService, knowledge.LabelControlPlane,
	knowledge.LabelUncertain,
}

// knownLabels is what the files say of labels.
type knownLabels struct {
	// values are those that the topology gives each label, sorted.
	values map[string][]string
	// subjects counts those to which the topology gives each label, and reads how often rules name it.
	subjects, reads map[string]int
	// names are the labels that are built in, declared or read, the best established first.
	names []string
}

var labelUse = regexp.MustCompile(`\blabels\s*(?:\??\.\s*([\pL\pN_]+)|\[\s*["']([^"']+)["']\s*\])`)

// labelRead is one place where a rule names a label.
type labelRead struct {
	name  string
	place yamlfile.Place
}

func (r rule) labelsRead() (reads []labelRead) {
	texts := append(r.templates(), scalars(r.Get("when"), r.Get("clear"))...)
	if r.kind == "group" {
		texts = append(texts, scalars(r.Get("data"))...)
	}
	for _, text := range texts {
		for _, at := range labelUse.FindAllStringSubmatchIndex(text.Text, -1) {
			start, end := max(at[2], at[4]), max(at[3], at[5])
			reads = append(reads, labelRead{text.Text[start:end], text.Place.Inside(start)})
		}
	}
	return reads
}

func (l *linter) gatherLabels() knownLabels {
	known := knownLabels{values: map[string][]string{}, subjects: map[string]int{}, reads: map[string]int{}}
	for _, labels := range l.program.Topology.Labels {
		for name, value := range labels {
			known.values[name] = append(known.values[name], value)
			known.subjects[name]++
		}
	}
	for name, values := range known.values {
		slices.Sort(values)
		known.values[name] = slices.Compact(values)
	}
	for _, r := range l.rules() {
		for _, read := range r.labelsRead() {
			known.reads[read.name]++
		}
	}
	for _, mask := range l.program.Masks {
		for _, link := range scalars(l.rule("mask", mask.Rule).Get("through")) {
			known.reads[link.Text]++
		}
	}
	names := slices.AppendSeq(slices.Clone(builtinLabels), maps.Keys(known.subjects))
	names = slices.AppendSeq(names, maps.Keys(known.reads))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(known.compare(b, a), cmp.Compare(a, b)) })
	known.names = firstFew(slices.Compact(names))
	return known
}

func firstFew(names []string) []string { return names[:min(len(names), maxCompared)] }

// compare orders two labels by how well established they are.
func (k knownLabels) compare(a, b string) int {
	isBuiltin := func(name string) int { return min(slices.Index(builtinLabels, name), 0) }
	return cmp.Or(
		cmp.Compare(isBuiltin(a), isBuiltin(b)),
		cmp.Compare(k.subjects[a], k.subjects[b]),
		cmp.Compare(k.reads[a], k.reads[b]),
	)
}

// meant returns the better established label that a name is a slip for, or "". A label that is
// both declared and read has been spelt so twice, and is taken to be meant.
func (k knownLabels) meant(name string) string {
	if k.subjects[name] > 0 && k.reads[name] > 0 {
		return ""
	}
	better := slices.DeleteFunc(slices.Clone(k.names), func(other string) bool { return k.compare(other, name) <= 0 })
	return suggest.Misspelt(name, better)
}

func (r ruleOnEvent) checkLabels() {
	known := r.linter.labels
	for _, read := range r.labelsRead() {
		if known.subjects[read.name] > 0 {
			continue
		}
		if meant := known.meant(read.name); meant != "" {
			r.report(read.place, "no subject in topology has the label %.60q (try %q)", read.name, meant)
		} else if slices.Contains(r.fieldNames(), read.name) {
			r.report(read.place, "no subject in topology has the label %.60q, but the event has such a field "+
				`(try "data.%[1]s")`, read.name)
		}
	}
}

// checkLinks warns of a mask that follows a link which leads nowhere.
func (l *linter) checkLinks(r rule) {
	links := append(firstFew(slices.Sorted(maps.Keys(l.program.Topology.Sources))), topology.HostLink)
	for _, link := range scalars(r.Get("through")) {
		_, isRelation := l.program.Topology.Sources[link.Text]
		if isRelation || link.Text == topology.HostLink || l.labels.subjects[link.Text] > 0 {
			continue
		}
		meant := cmp.Or(suggest.Misspelt(link.Text, links), l.labels.meant(link.Text))
		if use := labelUse.FindStringSubmatch(link.Text); use != nil {
			meant = use[1] + use[2] // through takes the bare name
		}
		if meant != "" {
			r.report(link.Place, "no relation or label %.60q is declared, so nothing is hidden through it (try %q)",
				link.Text, meant)
		}
	}
}

func (l *linter) checkTopology() {
	for _, document := range l.documents {
		for _, subject := range document.Get("topology").Entries {
			if namePattern.MatchString(subject.Key) {
				l.report(subject.Place, "%.60q is one subject of that very name, not a pattern: list each subject", subject.Key)
			}
			for _, label := range subject.Value.Entries {
				l.checkDeclaredLabel(label)
			}
		}
	}
}

func (l *linter) checkDeclaredLabel(label yamlfile.Entry[*yamlfile.Node]) {
	if meant := l.labels.meant(label.Key); meant != "" {
		l.report(label.Place, "no rule reads the label %.60q (try %q)", label.Key, meant)
	}
	if value := label.Value.Text; label.Key == knowledge.LabelProtected && value != "true" && value != "false" {
		l.report(label.Value.Place, "%.60q protects nothing: write true", value)
	}
}
