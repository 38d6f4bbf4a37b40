package check

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/rulelang/lint"
	"github.com/mapek-project/mapek/knowledge"
)

// isConfig reports whether a file has a key of a config, and none that marks a rule file.
func isConfig(path string) bool {
	text, _ := textfile.Read(path, yamlfile.MaxSize) // whoever checks it says what is wrong with it
	_, roots := yamlfile.DecodeAll[yamlfile.Node](path, text)
	hasAny := func(keys []string) bool {
		return slices.ContainsFunc(roots[0].Entries, func(entry yamlfile.Entry[*yamlfile.Node]) bool { return slices.Contains(keys, entry.Key) })
	}
	return len(roots) > 0 && hasAny(config.Keys()) && !hasAny(ruleKeys())
}

// ConfigsAmongRules returns a note for each config that a folder of rules holds.
func ConfigsAmongRules(folder string) (notes []string) {
	paths, _ := yamlfile.In(folder) // what is no folder holds none
	for _, path := range paths {
		if !yamlfile.IsTest(path) && isConfig(path) {
			notes = append(notes, misplaced(path))
		}
	}
	return notes
}

func misplaced(path string) string {
	return fmt.Sprintf("%s is a config, but --rules %s would read it as rules: name the rule file, or move one", path, filepath.Dir(path))
}

// checkConfig reads no secret and calls no effector, so it can run where those are not.
func (r *Report) checkConfig(path string) error {
	r.ConfigFiles++
	settings, err := config.Load(path)
	if err == nil && settings.Tariff != nil {
		r.checkTariff(settings.Tariff)
	}
	return r.addMistakes(err)
}

// checkTariff reads its files. Whether they cover the present is for doctor, as that changes by the day.
func (r *Report) checkTariff(tariff *config.Tariff) {
	rates, err := tariff.Load()
	if err != nil {
		r.add(yamlfile.Mistakes{tariff.Place.Mistake(err.Error())}, nil)
		return
	}
	r.Notes = append(r.Notes, rates.Warnings...)
}

// compareWithEffectors warns of each step whose action a config would refuse.
func (r *Report) compareWithEffectors(sets []*ruleSet, configs []string) {
	for _, path := range configs {
		settings, err := config.Load(path)
		if err != nil {
			continue // checkConfig has said why
		}
		listed := settings.Actions()
		if len(listed) == 0 || slices.Contains(listed, knowledge.AnyAction) {
			continue // a config with no effector only observes, and takes every action
		}
		for _, do := range actionsIn(sets) {
			if slices.Contains(listed, do.Text) {
				continue
			}
			message := fmt.Sprintf("nothing in %s lists the action %q, so its plan would be refused%s",
				path, do.Text, suggest.For(do.Text, listed))
			r.add(nil, yamlfile.Mistakes{do.Place.Mistake(message)})
		}
	}
}

// actionsIn lists the action of each step in some sets, with its place.
func actionsIn(sets []*ruleSet) (found []*yamlfile.Node) {
	for _, set := range sets {
		for _, path := range set.files {
			text, _ := textfile.Read(path, yamlfile.MaxSize) // checkSet has said what is wrong with it
			_, roots := yamlfile.DecodeAll[yamlfile.Node](path, text)
			for i := range roots {
				found = append(found, lint.ActionsIn(roots[i].Get("plans"))...)
			}
		}
	}
	return found
}
