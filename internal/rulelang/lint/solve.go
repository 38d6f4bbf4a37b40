package lint

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// A condition can change its answer only at the constants that it names. So trying each
// quantity at, between and beyond its constants tries every case there is.

// The search is bounded by counting comparisons. Past a bound, nothing is claimed.
const (
	maxWork    = 50_000     // for one question
	maxAllWork = 10_000_000 // for a rule set
)

// question asks whether some values make a shape true.
type question struct {
	shape      shape
	quantities []expression.Quantity
	limits     map[string][]knowledge.Value
	// inclusive lets a value on a threshold count for both sides.
	inclusive bool
	values    map[string]knowledge.Value
	work      int
}

func newQuestion(of shape) *question {
	q := &question{shape: of, limits: map[string][]knowledge.Value{}, values: map[string]knowledge.Value{}}
	for _, leaf := range comparisons(of) {
		text := leaf.Quantity.Text
		if q.limits[text] == nil {
			q.quantities = append(q.quantities, leaf.Quantity)
		}
		q.limits[text] = append(q.limits[text], leaf.Limit)
	}
	return q
}

// impossible reports whether no values at all make a shape true.
func (l *linter) impossible(of shape) bool {
	found, certain := l.answer(newQuestion(of), everyCase)
	return !found && certain
}

// example returns values that real events could have and that make a shape true, or "". It
// gives none where quantities may depend on each other, as data.x and max(data.x, "5m") do.
func (l *linter) example(of shape, inclusive bool) string {
	q := newQuestion(of)
	read := map[string]bool{}
	for _, quantity := range q.quantities {
		if !quantity.Free || read[quantity.Reads[0]] {
			return ""
		}
		read[quantity.Reads[0]] = true
	}
	q.inclusive = inclusive
	if found, _ := l.answer(q, plainCases); !found {
		return ""
	}
	words := make([]string, len(q.quantities))
	for i, quantity := range q.quantities {
		words[i] = quantity.Text + " is " + q.describe(quantity.Text)
	}
	return strings.Join(words, " and ")
}

func (q *question) describe(quantity string) string {
	value := q.values[quantity]
	if value.Type() == knowledge.TypeString && !slices.Contains(q.limits[quantity], value) {
		return "something else"
	}
	text, _ := value.MarshalJSON() // it cannot fail
	return string(text)
}

// answer counts through the cases like an odometer, and leaves the first that fits in q.values.
func (l *linter) answer(q *question, casesOf func([]knowledge.Value) []knowledge.Value) (found, certain bool) {
	defer func() { l.work += q.work }()
	cases := make([][]knowledge.Value, len(q.quantities))
	turns := make([]int, len(q.quantities))
	for i, quantity := range q.quantities {
		cases[i] = casesOf(q.limits[quantity.Text])
	}
	for q.work < maxWork && l.work < maxAllWork {
		for i, quantity := range q.quantities {
			q.values[quantity.Text] = cases[i][turns[i]]
		}
		q.work += len(turns)
		if q.gives(&q.shape, true) {
			return true, true
		}
		wheel := 0
		for ; wheel < len(turns) && turns[wheel] == len(cases[wheel])-1; wheel++ {
			turns[wheel] = 0
		}
		if wheel == len(turns) {
			return false, true
		}
		turns[wheel]++
	}
	return false, false
}

// gives reports whether a shape has the wanted truth at the current values.
func (q *question) gives(s *shape, want bool) bool {
	switch s.Form {
	case expression.Not:
		return q.gives(&s.Parts[0], !want)
	case expression.All, expression.Any:
		oneIsEnough := (s.Form == expression.Any) == want
		for i := range s.Parts {
			if q.gives(&s.Parts[i], want) == oneIsEnough {
				return oneIsEnough
			}
		}
		return !oneIsEnough
	default:
		q.work++
		order := compare(q.values[s.Quantity.Text], s.Limit)
		return s.Outcomes[1+order] == want || q.inclusive && order == 0 && s.Outcomes[0] != s.Outcomes[2]
	}
}

func compare(a, b knowledge.Value) int {
	x, _ := a.Number()
	y, _ := b.Number()
	s, _ := a.Text()
	t, _ := b.Text()
	return cmp.Or(cmp.Compare(a.Type(), b.Type()), cmp.Compare(x, y), strings.Compare(s, t))
}

// everyCase returns each limit with its nearest neighbours.
func everyCase(limits []knowledge.Value) []knowledge.Value {
	return around(limits, func(n, direction float64) float64 { return math.Nextafter(n, direction*math.MaxFloat64) })
}

// plainCases keeps to whole numbers beside a whole limit, since the quantity may be a count:
// `n > 0` and `n < 1` are then opposites.
func plainCases(limits []knowledge.Value) []knowledge.Value {
	return around(limits, func(n, direction float64) float64 {
		if n != math.Trunc(n) {
			return math.Round(n*100+direction) / 100
		}
		return n + direction
	})
}

func around(limits []knowledge.Value, step func(n, direction float64) float64) (cases []knowledge.Value) {
	for _, limit := range limits {
		if n, ok := limit.Number(); ok {
			cases = append(cases, limit, knowledge.Number(step(n, -1)), knowledge.Number(step(n, 1)))
		} else if text, ok := limit.Text(); ok {
			cases = append(cases, limit, knowledge.String(text+"\x00"), knowledge.String(""))
		} else {
			cases = append(cases, knowledge.Bool(true), knowledge.Bool(false))
		}
	}
	slices.SortFunc(cases, compare)
	return slices.Compact(cases)
}
