package compat_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
)

// answers is what a release says of its log at the end of the story.
type answers struct {
	Rules     []knowledge.RuleFile `json:"rules"`
	Decisions json.RawMessage      `json:"decisions"`
	Status    json.RawMessage      `json:"status"`
	// Chains explain a decision from the archive, and one whose events are still kept.
	Chains json.RawMessage `json:"chains"`
	// Savings and Power come from files beside the log.
	Savings json.RawMessage `json:"savings"`
	Power   json.RawMessage `json:"power"`
}

func (r *rig) answers() (a answers) {
	r.t.Helper()
	r.live.Inspect(func(view *knowledge.View) {
		for file := range view.RuleFiles() {
			a.Rules = append(a.Rules, *file)
		}
	})
	var chains []any
	for _, decision := range []knowledge.Decision{r.last("power_off", "n3", knowledge.Done), r.last("notify", "n1", knowledge.Started)} {
		account, err := r.console.Decision(r.t.Context(), string(decision.ID))
		require.NoError(r.t, err)
		require.Equal(r.t, knowledge.KindSymptom, account.Chain[len(account.Chain)-1].Kind)
		chains = append(chains, account.Chain)
	}
	status, power := r.console.Status(), map[string][]savings.Point{}
	for _, period := range savings.Periods() {
		_, power[period.Name] = r.console.Power(period)
	}
	a.Decisions, a.Chains, a.Savings, a.Power = encode(r.t, r.decisions()), encode(r.t, chains), encode(r.t, status.Savings), encode(r.t, power)
	a.Status = encode(r.t, map[string]any{
		"hosts": status.Hosts, "asleep": status.Asleep, "firing": status.Firing, "awaiting": status.Awaiting, "dropped_events": status.Dropped,
		"orders": status.Orders,
	})
	return a
}

func encode(t *testing.T, value any) json.RawMessage {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

// assertKept checks that the later JSON has all that the earlier has. It may have more.
func assertKept(t *testing.T, what string, earlier, later []byte) {
	t.Helper()
	var before, after any
	require.NoError(t, json.Unmarshal(earlier, &before), what)
	require.NoError(t, json.Unmarshal(later, &after), what)
	require.NotEmpty(t, before, what)
	assert.Empty(t, lost(what, before, after))
}

// lost returns the first place where after lacks something of before, or "". Lists may be in any
// order, since some are saved from maps.
func lost(place string, before, after any) string {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if where := lost(place+"."+key, before[key], fields[key]); where != "" {
				return where
			}
		}
	case []any:
		items, _ := after.([]any)
		items = slices.Clone(items)
		for i, item := range before {
			match := slices.IndexFunc(items, func(other any) bool { return lost("", item, other) == "" })
			if match < 0 {
				return fmt.Sprintf("%s[%d] was %.500s", place, i, fmt.Sprint(item))
			}
			items = slices.Delete(items, match, match+1)
		}
	default:
		if before != nil && before != after {
			return fmt.Sprintf("%s was %v, and is %v", place, before, after)
		}
	}
	return ""
}
