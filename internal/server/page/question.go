package page

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// The chart's width is kept between these, in CSS pixels.
	narrowest, widest = 260, 2000
	// maxWords bounds a filter. The search field holds no more, so a whole reason can be pasted into it.
	maxWords = 100
)

// Question is what one open page shows. Its parameters are those of the page's own address.
type Question struct {
	view string
	// period, width and groupBy are for the view "now", and filter for "decisions".
	period  savings.Period
	width   int
	groupBy string
	filter  console.Filter
	// host and decision are open beside any view, unless they are empty.
	host     string
	decision knowledge.ID
}

// ParseQuestion reads a query. What it leaves out has a default.
func ParseQuestion(query url.Values) (Question, error) {
	width, _ := strconv.Atoi(query.Get("width"))
	q := Question{
		view: cmp.Or(query.Get("view"), "now"), width: min(max(width, narrowest), widest), groupBy: cmp.Or(query.Get("by"), "rack"),
		host: query.Get("host"), decision: knowledge.ID(query.Get("decision")),
		filter: console.Filter{Shelves: console.Shelves(), Words: strings.Fields(query.Get("find")), Name: query.Get("rule"), Most: listedDecisions},
	}
	period, shelf := cmp.Or(query.Get("period"), "day"), cmp.Or(console.Shelf(query.Get("show")), console.Plans)
	periodAt := slices.IndexFunc(savings.Periods(), func(p savings.Period) bool { return p.Name == period })
	switch {
	case !slices.Contains([]string{"now", "decisions", "rules"}, q.view):
		return q, fmt.Errorf("the page has no view %.40q", q.view)
	case periodAt < 0:
		return q, fmt.Errorf("the page has no period %.40q", period)
	case len(q.filter.Words) > maxWords:
		return q, fmt.Errorf("a filter has at most %d words", maxWords)
	case shelf == console.Plans:
		q.filter.Shelves = plansAndOrders()
	case slices.Contains(console.Shelves(), shelf):
		q.filter.Shelves = []console.Shelf{shelf}
	case shelf != "all":
		return q, fmt.Errorf("the page cannot show %.40q", shelf)
	}
	q.period = savings.Periods()[periodAt]
	return q, nil
}

// plansAndOrders are what a timeline opens on: what the loop did, and what people told it.
func plansAndOrders() []console.Shelf { return []console.Shelf{console.Plans, console.Orders} }
