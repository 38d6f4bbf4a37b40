package expression_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

func sieveOf(t require.TestingT, scope expression.Scope, sources ...string) (*expression.Sieve, []*expression.Condition) {
	var conditions []*expression.Condition
	var guards expression.Guards
	for _, source := range sources {
		condition, err := expression.CompileCondition(source, scope)
		require.NoError(t, err, source)
		conditions = append(conditions, condition)
		series := seriesIn(scope)
		guards.Add(condition)
		require.Equal(t, series, seriesIn(scope), "a guard added a window, which a snapshot would lack")
	}
	return guards.NewSieve(), conditions
}

func seriesIn(scope expression.Scope) int {
	env := newEnv()
	scope.Windows.Observe(env, time.Time{})
	return len(env.History)
}

// awkward are comparisons that may fail, be of any type, or read a window that has no new sample.
var awkward = []string{
	`int(data.mode) > 1`, `fromJSON(data.mode) == 2`, `fromJSON(data.mode) in [2, "eco", true]`, `fromJSON(data.mode)`,
	`avg(data.gone, "1m") > 2`, `(max(data.gone, "1m") ?? 0) < 2`, `has(sum(data.gone, "1m"))`, `data.load in 0..2`,
	`avg(data.load, "1m") < params.low`, `any([2], # < sum(data.load, "3s"))`,
	`(data.ok ? 1 : data.gone) in [1 + 1]`,
	`data.load in []`, `data.mode >= "eco"`, `data.ok == false`, `false`,
	`sum(int(data.mode), "5s") > 1`, `int(data.mode) * 2 > data.load`, `max(fromJSON(data.mode), 1) > 1`,
	`(data.ok ? data.load : fromJSON(data.mode)) > 1`, `data.load > 1`, `data.gone < 1`,
}

func anyCondition(t *rapid.T, depth int) string {
	switch choice := rapid.IntRange(0, min(2*depth+1, 4)).Draw(t, "choice"); choice {
	case 0:
		return "(" + rapid.SampledFrom(awkward).Draw(t, "awkward") + ")"
	case 1:
		return "(" + generate(t, 'B', 2) + ")"
	case 2:
		return "!" + "(" + anyCondition(t, depth-1) + ")"
	default:
		operator := []string{" && ", " || "}[choice-3]
		return "(" + anyCondition(t, depth-1) + operator + anyCondition(t, depth-1) + ")"
	}
}

func TestASieveHoldsBackOnlyWhatIsFalse(t *testing.T) {
	numbers := rapid.SampledFrom([]knowledge.Value{unknown, number(-3), number(0), number(0.5), number(2), number(15)})
	modes := rapid.SampledFrom([]knowledge.Value{unknown, text(""), text("eco"), text("2"), text("true"), text(`"eco"`)})
	truths := rapid.SampledFrom([]knowledge.Value{unknown, yes, no})
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.Custom(func(t *rapid.T) string { return anyCondition(t, 3) })
		scope, env := newScope(), newEnv()
		sieve, conditions := sieveOf(t, scope, rapid.SliceOfN(source, 1, 70).Draw(t, "conditions")...)
		for second := range int64(10) {
			env.Fields = []knowledge.Value{
				numbers.Draw(t, "load"), numbers.Draw(t, "gone"), modes.Draw(t, "mode"), truths.Draw(t, "ok"),
			}
			scope.Windows.Observe(env, time.Unix(second, 0))
			passed := sieve.Sift(env)
			for i, condition := range conditions {
				if !slices.Contains(passed, i) {
					got, err := condition.Eval(env)
					require.NoError(t, err, condition)
					require.Equal(t, no, got, condition)
				}
			}
		}
	})
}

func TestASieveCallsASharedFunctionOnce(t *testing.T) {
	calls := 0
	library, err := expression.NewLibrary(map[string]any{"counted": func(x float64) float64 { calls++; return x }}, nil)
	require.NoError(t, err)
	scope := newScope()
	scope.Library = library
	var sources []string
	for limit := range 200 {
		sources = append(sources, fmt.Sprintf("data.ok && counted(data.load) - %d in 0..2", limit))
	}
	sieve, _ := sieveOf(t, scope, sources...)
	env := newEnv()
	assert.Equal(t, []int{94, 95}, sieve.Sift(env))
	assert.Equal(t, 1, calls)

	env.Fields[3] = no
	assert.Empty(t, sieve.Sift(env))
	assert.Equal(t, 1, calls, "no condition gets as far as the call")
}

func TestASieveTellsApartValuesOfOneName(t *testing.T) {
	var guards expression.Guards
	for _, value := range []string{"data.load", "-data.load"} {
		scope := newScope()
		named, err := expression.CompileVar("x", value, scope)
		require.NoError(t, err)
		scope.Vars = expression.Vars{named}
		condition, err := expression.CompileCondition("vars.x < 0", scope)
		require.NoError(t, err)
		guards.Add(condition)
	}
	assert.Equal(t, []int{1}, guards.NewSieve().Sift(newEnv()))
}

func TestASieveTakesAConditionOfVeryManyWays(t *testing.T) {
	many := strings.Repeat("(data.load < 1 || data.load > 90) && ", 50)
	sieve, _ := sieveOf(t, newScope(), many+"data.ok", many+"!data.ok")
	assert.Equal(t, []int{0}, sieve.Sift(newEnv()))
}

func TestASieveTellsApartWhatDiffersOnlyInBrackets(t *testing.T) {
	sieve, _ := sieveOf(t, newScope(),
		`string((data.ok ? [1] : [2])[0]) == "1"`,
		`string(data.ok ? [1] : [2][0]) == "1"`,
	)
	assert.Equal(t, []int{0}, sieve.Sift(newEnv()))
}

func TestASieveTestsAFieldBeforeAWindow(t *testing.T) {
	scope, env := newScope(), newEnv()
	sieve, _ := sieveOf(t, scope, `avg(data.gone, "1m") > 2 && data.load < 0`, `avg(data.gone, "1m") > 2`)
	scope.Windows.Observe(env, time.Unix(0, 0))
	assert.Equal(t, []int{1}, sieve.Sift(env), "the first is false, whatever its window holds")
}

func TestASieveDoesNotHideThatAWindowHasOverflowed(t *testing.T) {
	scope, env := newScope(), newEnv()
	sieve, conditions := sieveOf(t, scope, `count("1h") > 2 && data.load < 0`)
	for range 1_000_001 {
		scope.Windows.Observe(env, time.Unix(0, 0))
	}
	assert.Equal(t, []int{0}, sieve.Sift(env))
	_, err := conditions[0].Eval(env)
	require.ErrorContains(t, err, "at most 1000000 samples")

	scope.Windows.Observe(env, time.Unix(3600, 0))
	got, err := conditions[0].Eval(env)
	require.NoError(t, err)
	assert.Equal(t, no, got)
}

func TestASievePassesJustTheQuantilesThatHold(t *testing.T) {
	source := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`data.ok && quantile(data.load, %v, "%ds") %s %d`,
			rapid.SampledFrom([]float64{0, 0.3, 0.5, 1}).Draw(t, "share"),
			rapid.SampledFrom([]int{3, 12}).Draw(t, "length"),
			rapid.SampledFrom([]string{"<", "<=", "==", "!=", ">=", ">"}).Draw(t, "operator"),
			rapid.IntRange(2, 4).Draw(t, "limit"))
	})
	rapid.Check(t, func(t *rapid.T) {
		scope, env := newScope(), newEnv()
		sieve, conditions := sieveOf(t, scope, rapid.SliceOfN(source, 1, 8).Draw(t, "conditions")...)
		for second := range int64(50) {
			env.Fields[0] = number(float64(rapid.IntRange(0, 6).Draw(t, "load")))
			env.Fields[3] = truth(rapid.Bool().Draw(t, "ok"))
			scope.Windows.Observe(env, time.Unix(second, 0))
			passed := sieve.Sift(env)
			for i, condition := range conditions {
				got, err := condition.Eval(env)
				require.NoError(t, err)
				require.Equal(t, got == yes, slices.Contains(passed, i), condition)
			}
		}
	})
}
