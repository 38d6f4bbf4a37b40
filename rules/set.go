// Package rules reads, checks and compiles rule files. Their format is in docs/reference/rules.md.
package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Limits on a whole set. One file is bounded by yamlfile.MaxSize.
const (
	maxFiles = 1000
	maxBytes = 8 << 20
)

var errNoFiles = errors.New("no rule files were given")

// Set is a checked and compiled set of rule files. It never changes, so goroutines may share it.
type Set struct {
	holder
	files     []knowledge.RuleFile
	functions Functions
}

// holder is how this module's components reach the compiled rules, through [program.Of].
type holder = program.Holder

// source is a rule file with the path by which its user knows it.
type source struct {
	knowledge.RuleFile
	path string
}

// Parse compiles files that are already in memory into one set. If they are wrong, the error
// is [Mistakes].
func Parse(files ...knowledge.RuleFile) (*Set, error) { return Functions(nil).Parse(files...) }

// Parse is [Parse] for rules that may call the functions.
func (f Functions) Parse(files ...knowledge.RuleFile) (*Set, error) {
	return f.newSet(sourcesOf(files), nil)
}

func sourcesOf(files []knowledge.RuleFile) []source {
	sources := make([]source, len(files))
	for i, file := range files {
		sources[i] = source{file, file.Name}
	}
	return sources
}

// newSet compiles a set. It looks a time zone up only if that is not among those from the log.
func (f Functions) newSet(sources []source, logged map[string]knowledge.Zone) (*Set, error) {
	if len(sources) == 0 {
		return nil, errNoFiles
	}
	if err := checkSize(sources); err != nil {
		return nil, err
	}
	for i, file := range sources {
		if named(sources[:i], file.Name) {
			return nil, fmt.Errorf("two rule files are named %q", file.Name)
		}
	}
	library, err := expression.NewLibrary(f, zonesFrom(logged))
	if err != nil {
		return nil, err
	}
	compiled, sources, mistakes := compile(sources, library)
	if len(mistakes) > 0 {
		return nil, mistakesOf(recognisePrometheus(sources, mistakes))
	}
	set := &Set{holder: program.Hold(compiled), functions: maps.Clone(f)}
	for _, file := range sources {
		set.files = append(set.files, file.RuleFile)
	}
	return set, nil
}

func named(sources []source, name string) bool {
	return slices.ContainsFunc(sources, func(s source) bool { return s.Name == name })
}

func checkSize(sources []source) error {
	size := 0
	for _, file := range sources {
		size += len(file.Text)
	}
	if len(sources) > maxFiles || size > maxBytes {
		return fmt.Errorf("%s: a rule set is limited to %d files and %d bytes", sources[len(sources)-1].path, maxFiles, maxBytes)
	}
	return nil
}

// Record returns the set as the log holds it.
func (s *Set) Record() *knowledge.RuleSet {
	record := &knowledge.RuleSet{Files: slices.Clone(s.files), PowerCap: s.powerCap(), Zones: s.zones()}
	record.Actions = slices.Clone(program.Of(s).Actions)
	if declared := program.Of(s).Topology.Labels; len(declared) > 0 {
		record.Labels = make(map[string]map[string]string, len(declared))
		for subject, labels := range declared {
			record.Labels[subject] = maps.Clone(labels)
		}
	}
	return record
}

func (s *Set) powerCap() (lowest knowledge.Watts) {
	for _, plan := range program.Of(s).Plans {
		watts, _ := plan.Settings.Get(knowledge.SettingPowerCap).Number()
		if watts > 0 && (lowest == 0 || knowledge.Watts(watts) < lowest) {
			lowest = knowledge.Watts(watts)
		}
	}
	return lowest
}

// Update returns the set that a record holds, which is s itself if the files and time zones
// are the same. It may call the functions that s may.
func (s *Set) Update(record *knowledge.RuleSet) (*Set, error) {
	if slices.Equal(s.files, record.Files) && s.hasZones(record.Zones) {
		return s, nil
	}
	return s.functions.newSet(sourcesOf(record.Files), record.Zones)
}
