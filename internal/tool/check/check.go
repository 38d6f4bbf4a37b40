// Package check checks all the rule files, rule tests and configs that some paths name.
package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/tool/testfile"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// Run checks the rule files of each folder as one set, and each test file against its own rules.
// Configs are those named as such, and those among the paths whose keys say so. The error is for a path that cannot be read.
func Run(paths, configs []string) (*Report, error) {
	found, err := gather(paths, configs)
	if err != nil {
		return nil, err
	}
	report := newReport()
	for _, set := range found.sets {
		named := slices.ContainsFunc(paths, func(path string) bool {
			return filepath.Clean(path) == set.folder || slices.Contains(set.files, filepath.Clean(path))
		})
		why := ""
		if !named {
			why = foreign(set.files)
		}
		if why != "" {
			report.Notes = append(report.Notes, fmt.Sprintf("left out %s: %s", set.folder, why))
		} else if err := report.checkSet(set); err != nil {
			return nil, err
		}
	}
	for _, path := range found.configs {
		if folder := filepath.Dir(path); slices.ContainsFunc(found.sets, func(set *ruleSet) bool { return set.whole && set.folder == folder }) {
			report.Notes = append(report.Notes, misplaced(path))
		}
		if err := report.checkConfig(path); err != nil {
			return nil, err
		}
	}
	report.compareWithEffectors(found.sets, configs)
	if report.RuleFiles+report.ConfigFiles+len(found.tests) == 0 {
		return nil, fmt.Errorf("%s: none of the YAML files here holds rules or their tests", paths[0])
	}
	var loader testfile.Loader
	for _, path := range found.tests {
		if err := report.checkTests(&loader, path); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func (r *Report) checkSet(set *ruleSet) error {
	r.RuleFiles += len(set.files)
	mistakes, warnings, err := checkRules(set.files...)
	if len(mistakes) > 0 && !set.whole {
		if alone, ok := checkApart(set.files); ok {
			for i := range mistakes {
				mistakes[i].Message += "; each file is valid alone, but they cannot be used together"
			}
			warnings = slices.Concat(mistakes, alone)
			mistakes = nil
		} else if _, ok := checkApart([]string{set.folder}); ok && yamlfile.IsYAML(mistakes[0].File) {
			r.Notes = append(r.Notes, fmt.Sprintf("the folder %s is valid as a whole: name it to check its files as one set", set.folder))
		}
	}
	r.add(mistakes, warnings)
	return err
}

func checkRules(paths ...string) (mistakes, warnings yamlfile.Mistakes, err error) {
	wrong, doubtful, err := rules.Check(loop.Strategies(), paths...)
	return testfile.MistakesOf(wrong), testfile.MistakesOf(doubtful), err
}

// checkApart reports whether each path is valid as a set of its own, as an old and a new version
// of one file are.
func checkApart(paths []string) (warnings yamlfile.Mistakes, valid bool) {
	for _, path := range paths {
		mistakes, more, err := checkRules(path)
		valid = err == nil && len(mistakes) == 0
		if !valid {
			return nil, false
		}
		warnings = append(warnings, more...)
	}
	return warnings, true
}

func (r *Report) checkTests(loader *testfile.Loader, path string) error {
	r.TestFiles++
	file, err := loader.Load(path)
	if err == nil {
		err = file.Check()
	}
	return r.addMistakes(err)
}

// addMistakes reports the mistakes that an error lists, and returns any other error.
func (r *Report) addMistakes(err error) error {
	if mistakes, ok := errors.AsType[yamlfile.Mistakes](err); ok {
		r.add(mistakes, nil)
		return nil
	}
	return err
}
