package knowledge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func TestEverySelectorKnowsTheLabelsOfTheRulesInForce(t *testing.T) {
	lab := knowledge.Selector{Labels: map[string]string{"rack": "lab"}}
	limits := &knowledge.Effectors{Safety: knowledge.Safety{
		Protected: []knowledge.Selector{lab}, Adopt: []knowledge.Selector{lab}, Modes: []knowledge.ModeLimit{{Hosts: lab, Except: &lab}},
		Budgets: []knowledge.Budget{{Hosts: lab}}, Calendar: []knowledge.Window{{Hosts: lab}},
	}}
	view := knowledge.NewView()
	picking := func(reported map[string]string) (count int) {
		s := view.Safety()
		for _, selector := range []knowledge.Selector{s.Protected[0], s.Adopt[0], s.Modes[0].Hosts, *s.Modes[0].Except, s.Budgets[0].Hosts, s.Calendar[0].Hosts} {
			if selector.Picks("h1", reported) {
				count++
			}
		}
		return count
	}
	view.Apply(knowledge.Record{Body: limits})
	view.Apply(knowledge.Record{Body: &knowledge.RuleSet{Labels: map[string]map[string]string{"h1": lab.Labels}}})
	assert.Equal(t, 6, picking(nil))
	assert.Zero(t, picking(map[string]string{"rack": "hall"}), "a sensor's word goes first")
	assert.False(t, limits.Safety.Protects("h1", nil) || lab.Picks("h1", nil), "the record is shared, and stays as it was")

	snapshot, err := view.Snapshot()
	require.NoError(t, err)
	view.Apply(knowledge.Record{Body: &knowledge.RuleSet{}})
	assert.Zero(t, picking(nil))
	require.NoError(t, view.Restore(snapshot))
	assert.Equal(t, 6, picking(nil))
}

func TestAWildcardStandsForASlashToo(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "*postgres*": true, "shop/*": true, "*/postgres-[0-9]": true, "shop?postgres-0": true,
		"postgres*": false, "other/*": false, "*/*/*": false,
	} {
		safety := knowledge.Safety{Protected: []knowledge.Selector{{Names: []string{pattern}}}}
		assert.Equal(t, want, safety.Protects("shop/postgres-0", nil), pattern)
	}
}
