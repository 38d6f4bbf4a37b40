package expression_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// grammar lists, for each type, the leaves and then the forms that hold other expressions.
var grammar = map[byte][2][]string{
	'N': {{"data.load", "data.gone", "params.low", "2", "0.5", "-3"}, {
		"(N + N)", "(N - N)", "(N * N)", "(N / 4)", "(N ** 2)", "(-(N))", "abs(N)", "max(N, N)",
		"min(N, N, N)", "round(N)", "floor(N)", "ceil(N)", "len(S)", "(B ? N : N)",
	}},
	'S': {{"data.mode", "subject", `"eco"`, `""`}, {"(S + S)", "upper(S)", "lower(S)", "trim(S)", "(B ? S : S)"}},
	'B': {{"data.ok", "true", "data.load > 2", "2 >= data.gone", "data.load == 2", "data.gone != 2"}, {
		"(N < N)", "(N <= N)", "(N > N)", "(N >= N)", "(N == N)", "(N != N)", "(N < N <= N)", "(S < S)", "(S == S)", "((B) != (B))",
		"(B && B)", "(B or B)", "!(B)", "(S contains S)", "(S startsWith S)", "(S not endsWith S)", `(S matches "^e.o")`,
		"(N in [2, 0.5])", `(S not in ["eco", "t1"])`, "(N in [N, N])",
	}},
}

func generate(t *rapid.T, kind byte, depth int) (source string) {
	form := rapid.SampledFrom(grammar[kind][min(rapid.IntRange(0, depth).Draw(t, "depth"), 1)]).Draw(t, "form")
	for _, c := range []byte(form) {
		if _, nested := grammar[c]; nested {
			source += generate(t, c, depth-1)
		} else {
			source += string(c)
		}
	}
	return source
}

func TestClosuresAgreeWithExpr(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := generate(t, 'B', 4)
		condition, err := expression.CompileCondition(source, newScope())
		require.NoError(t, err, source)
		sieve, _ := sieveOf(t, newScope(), source)
		for range 10 {
			numbers := rapid.SampledFrom([]float64{-3, 0, 0.5, 2, 2.25, 15})
			load, gone, ok := numbers.Draw(t, "load"), numbers.Draw(t, "gone"), rapid.Bool().Draw(t, "ok")
			mode := rapid.SampledFrom([]string{"", "eco", "economy", "t1", " Éco\t"}).Draw(t, "mode")
			want, err := expr.Eval(source, map[string]any{
				"subject": "t1", "params": map[string]any{"low": 15.0}, "data": map[string]any{"load": load, "gone": gone, "mode": mode, "ok": ok},
			})
			require.NoError(t, err)

			env := &expression.Env{Subject: "t1", Fields: []knowledge.Value{number(load), number(gone), text(mode), truth(ok)}}
			got, err := condition.Eval(env)
			require.NoError(t, err)
			require.Equal(t, truth(want.(bool)), got, source)
			require.Equal(t, got == no, len(sieve.Sift(env)) == 0, source)

			// Without a field, the answer is the same or unknown, and never the other one.
			env.Fields[1] = unknown
			partial, err := condition.Eval(env)
			require.NoError(t, err)
			require.Contains(t, []knowledge.Value{got, unknown}, partial, source)
			require.False(t, len(sieve.Sift(env)) == 0 && partial != no, source)
		}
	})
}

type point struct{ at, value float64 }

func sumOf(points []point, f func(point) float64) (sum float64) {
	for _, p := range points {
		sum += f(p)
	}
	return sum
}

func risen(points []point) (total float64) {
	for i, p := range points[1:] {
		total += p.value
		if p.value >= points[i].value {
			total -= points[i].value
		}
	}
	return total
}

// extrapolated is the least-squares line 30 seconds on, if the points span half of that.
func extrapolated(points []point) float64 {
	n, last := float64(len(points)), points[len(points)-1]
	if last.at-points[0].at < 15 {
		return math.NaN()
	}
	meanAt := sumOf(points, func(p point) float64 { return p.at }) / n
	covariance := sumOf(points, func(p point) float64 { return (p.at - meanAt) * p.value })
	variance := sumOf(points, func(p point) float64 { return (p.at - meanAt) * (p.at - meanAt) })
	return sumOf(points, func(p point) float64 { return p.value })/n + covariance/variance*(last.at+30-meanAt)
}

// byDefinition works each window function out from scratch, for a window of a minute.
func byDefinition(all []point) map[string]float64 {
	last := all[len(all)-1]
	start := slices.IndexFunc(all, func(p point) bool { return p.at > last.at-60 })
	points, withBefore := all[start:], all[start:]
	if start > 0 && last.at-all[start-1].at <= 16*60 {
		withBefore = all[start-1:]
	}
	spanning := func(seconds float64) []point {
		if last.at-points[0].at < seconds {
			return withBefore
		}
		return points
	}
	increase := risen(points)
	if from, to := withBefore[0], points[0]; from != to {
		increase += math.Ceil(risen(withBefore[:2]) * (to.at - (last.at - 60)) / (to.at - from.at))
	} else if len(points) == 1 {
		increase = math.NaN()
	}
	n, first := float64(len(points)), spanning(30)[0]
	var sorted []float64
	for _, p := range points {
		sorted = append(sorted, p.value)
	}
	slices.Sort(sorted)
	sum := sumOf(points, func(p point) float64 { return p.value })
	high := sumOf(points, func(p point) float64 { return min(math.Floor(p.value/50), 1) })
	squares := sumOf(points, func(p point) float64 { return (p.value - sum/n) * (p.value - sum/n) })
	changes, previous, full := math.NaN(), math.NaN(), 0.0
	if len(withBefore) > 1 {
		changes = 0
		for i, p := range withBefore[1:] {
			changes += math.Min(math.Abs(p.value-withBefore[i].value), 1)
		}
	}
	if len(all) > 1 && last.at-all[len(all)-2].at <= 60 {
		previous = all[len(all)-2].value
	}
	if start > 0 && points[0].at-all[start-1].at <= 60 {
		full = 1
	}
	return map[string]float64{
		"stddev(data.load, %s)": math.Sqrt(squares / n), "previous(data.load, %s)": previous,
		"changes(data.load, %s)": changes, "changes(string(data.load), %s)": changes,
		"full(%s) ? 1 : 0": full, "full(data.load, %s) ? 1 : 0": full,
		"sum(data.load, %s)": sum, "avg(data.load, %s)": sum / n, "count(data.load, %s)": n, "count(%s)": n, "rate(%s)": n / 60,
		"min(data.load, %s)": sorted[0], "max(data.load, %s)": sorted[len(sorted)-1],
		"quantile(data.load, 0.5, %s)": (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2,
		"rate(data.load, %s)":          (last.value - first.value) / (last.at - first.at), "increase(data.load, %s)": increase,
		`forecast(data.load, "30s", %s)`: extrapolated(spanning(15)),
		"rate(data.faults, %s)":          risen(spanning(30)) / (last.at - first.at),
		"count(data.load >= 50, %s)":     high, "avg(data.load >= 50, %s)": high / n,
	}
}

func TestWindowsAgreeWithTheirDefinitions(t *testing.T) {
	scope, templates := newScope(), map[string]*expression.Template{}
	for form := range byDefinition([]point{{}}) {
		var err error
		templates[form], err = expression.CompileTemplate("${"+fmt.Sprintf(form, `"1m"`)+"}", scope)
		require.NoError(t, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		env, now := newEnv(), 0
		var points []point
		for range 60 {
			if len(points) > 0 && rapid.Bool().Draw(t, "restart") {
				var err error
				env.History, err = scope.Windows.Restore(env.History.Save())
				require.NoError(t, err)
				env.History = scope.Windows.Adopt(env.History, scope.Windows)
			}
			now += rapid.SampledFrom([]int{0, 1, 5, 10, 20, 60, 61, 960, 961}).Draw(t, "gap")
			points = append(points, point{float64(now), float64(rapid.IntRange(0, 100).Draw(t, "value"))})
			env.Fields[0] = number(points[len(points)-1].value)
			env.Fields[5] = env.Fields[0]
			scope.Windows.Observe(env, time.Unix(1_800_000_000+int64(now), 0))
			for form, want := range byDefinition(points) {
				value, err := templates[form].Eval(env)
				require.NoError(t, err)
				got, known := value.Number()
				if require.Equal(t, number(want).Known(), known, form); known {
					require.InDelta(t, want, got, 1e-6, form)
				}
			}
		}
	})
}

func TestLongWindowsStayExact(t *testing.T) {
	scope, env := newScope(), newEnv()
	template, err := expression.CompileTemplate(`${quantile(data.load, 0.5, "5001s")} ${sum(data.load, "3s")}`, scope)
	require.NoError(t, err)
	for i := range 20_000 {
		if env.Fields[0] = number(float64(i)); i == 10 {
			env.Fields[0] = number(1e300)
		}
		scope.Windows.Observe(env, time.Unix(int64(i), 0))
	}
	got, err := template.Eval(env)
	require.NoError(t, err)
	require.Equal(t, strconv.Itoa(19_999-2500)+" "+strconv.Itoa(3*19_998), got.String())
}

func TestWindowsOfManyLengthsGiveWhatEachDoesAlone(t *testing.T) {
	type watcher struct {
		scope     expression.Scope
		env       *expression.Env
		templates map[int]*expression.Template
	}
	// watch returns one for some lengths, with what an earlier one has seen.
	watch := func(t *rapid.T, earlier *watcher, lengths ...int) *watcher {
		w := &watcher{newScope(), newEnv(), map[int]*expression.Template{}}
		for _, length := range lengths {
			const form = `${avg(data.load, "Ls") ?? -1} ${max(data.load, "Ls") ?? -1} ${rate(data.load, "Ls") ?? -1}`
			template, err := expression.CompileTemplate(strings.ReplaceAll(form, "L", strconv.Itoa(length)), w.scope)
			require.NoError(t, err)
			w.templates[length] = template
		}
		if earlier != nil {
			w.env.History = w.scope.Windows.Adopt(earlier.env.History, earlier.scope.Windows)
		}
		return w
	}
	rapid.Check(t, func(t *rapid.T) {
		var together *watcher
		alone, now := map[int]*watcher{}, int64(0)
		for range 4 { // rule sets
			lengths := rapid.SliceOfNDistinct(rapid.SampledFrom([]int{2, 5, 11, 30}), 1, 4, rapid.ID).Draw(t, "lengths")
			together = watch(t, together, lengths...)
			earlier := alone
			alone = map[int]*watcher{}
			for _, length := range lengths {
				alone[length] = watch(t, earlier[length], length)
			}
			for range 40 {
				now += rapid.SampledFrom([]int64{0, 1, 1, 1, 2, 7}).Draw(t, "gap")
				value := rapid.SampledFrom([]knowledge.Value{unknown, number(1), number(2), number(7)}).Draw(t, "value")
				for _, w := range append(slices.Collect(maps.Values(alone)), together) {
					w.env.Fields[0] = value
					w.scope.Windows.Observe(w.env, time.Unix(now, 0))
				}
				for length, w := range alone {
					want, err := w.templates[length].Eval(w.env)
					require.NoError(t, err)
					got, err := together.templates[length].Eval(together.env)
					require.NoError(t, err)
					require.Equal(t, want, got, length)
				}
			}
		}
	})
}

// A window slides only when it is read. Its results must not show when that was, even in the last digit.
func TestAWindowGivesTheSameHoweverSeldomItIsRead(t *testing.T) {
	scope := newScope()
	var templates []*expression.Template
	for _, length := range []string{`"4s"`, `"1m"`} {
		for _, form := range slices.Sorted(maps.Keys(byDefinition([]point{{}}))) {
			template, err := expression.CompileTemplate("${"+fmt.Sprintf(form, length)+"}", scope)
			require.NoError(t, err)
			templates = append(templates, template)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		always, seldom, now := newEnv(), newEnv(), int64(0)
		for range 50 {
			now += rapid.SampledFrom([]int64{0, 1, 1, 1, 2, 7, 61}).Draw(t, "gap")
			value := number(float64(rapid.IntRange(0, 1000).Draw(t, "tenths")) / 10)
			if rapid.IntRange(0, 5).Draw(t, "missing") == 5 {
				value = unknown
			}
			for _, env := range []*expression.Env{always, seldom} {
				env.Fields[0], env.Fields[5] = value, value
				scope.Windows.Observe(env, time.Unix(now, 0))
			}
			read := rapid.IntRange(0, 9).Draw(t, "read") == 9
			for _, template := range templates {
				want, err := template.Eval(always)
				require.NoError(t, err)
				if read {
					got, err := template.Eval(seldom)
					require.NoError(t, err)
					require.Equal(t, want, got)
				}
			}
		}
		require.Equal(t, always.History.Save(), seldom.History.Save())
	})
}

func TestQuantilesOfALongWindowAreThoseOfItsSortedSamples(t *testing.T) {
	const length = 1500
	scope, env := newScope(), newEnv()
	template, err := expression.CompileTemplate(
		`${quantile(data.load, 1, "1500s")} ${quantile(data.load, 0, "1500s")} ${quantile(data.load, 0.5, "1500s")}`, scope)
	require.NoError(t, err)
	chance := rand.New(rand.NewPCG(1, 2))
	var values []float64
	for second := range 12_000 {
		drift := 2000 - max(second%4000-2000, 2000-second%4000)
		values = append(values, float64(drift/4+chance.IntN(200)))
		env.Fields[0] = number(values[second])
		scope.Windows.Observe(env, time.Unix(int64(second), 0))
		if second/2000 == 3 || chance.IntN(20) > 0 {
			continue
		}
		got, err := template.Eval(env)
		require.NoError(t, err)
		sorted := slices.Sorted(slices.Values(values[max(len(values)-length, 0):]))
		n := len(sorted)
		require.Equal(t, fmt.Sprint(sorted[n-1], sorted[0], (sorted[n/2]+sorted[(n-1)/2])/2), got.String(), second)
	}
}
