package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/sim/fleet"
)

// Comparison is each of some strategies run on each of some scenarios of one kind.
type Comparison struct {
	Scenarios []*Scenario
	Entries   []Entry
}

// Entry is how one strategy did.
type Entry struct {
	Strategy, Summary string
	// Minimizes is what the strategy was set to save: energy, cost or carbon. Empty is energy.
	Minimizes string
	// Results are in the order of the scenarios.
	Results []*Result
}

// Entry returns the strategy's entry in a comparison.
func (s Strategy) Entry(results ...*Result) Entry {
	return Entry{Strategy: s.Name, Summary: s.Summary(), Minimizes: s.minimizes(), Results: results}
}

// Compare runs them all, with their histories, on as many cores as there are. Finished hears of
// each run as it ends, one at a time.
func Compare(
	ctx context.Context, scenarios []*Scenario, strategies []Strategy, finished func(strategy, workload string),
) (*Comparison, error) {
	c := &Comparison{Scenarios: scenarios}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var reporting sync.Mutex
	for _, strategy := range strategies {
		results := make([]*Result, len(scenarios))
		c.Entries = append(c.Entries, strategy.Entry(results...))
		for i, scenario := range scenarios {
			group.Go(func() error {
				run, err := scenario.Prepare(strategy, nil)
				if err != nil {
					return err
				}
				run.KeepHistory()
				results[i], err = run.Finish(ctx, nil)
				if err != nil {
					return fmt.Errorf("%s on %s: %w", strategy.Name, scenario.Workload, err)
				}
				results[i].Release()
				reporting.Lock()
				defer reporting.Unlock()
				finished(strategy.Name, scenario.Workload)
				return nil
			})
		}
	}
	return c, group.Wait()
}

// Mean returns the strategy's figures, averaged over the scenarios and rounded as totals are.
func (e Entry) Mean() Figures {
	mean := Figures{}
	for _, result := range e.Results {
		for key, value := range result.Figures {
			mean[key] += value
		}
	}
	for key, sum := range mean {
		mean[key] = fleet.Mean(sum, len(e.Results))
	}
	return mean
}

// Limits says which limits the strategy ran under, which are the same on every scenario.
func (e Entry) Limits() LimitsSource { return e.Results[0].Limits }

// Warnings returns those of the runs, each once, after the strategies that it is about.
func (c *Comparison) Warnings() []string {
	var texts []string
	strategies := make(map[string][]string)
	for _, entry := range c.Entries {
		for _, result := range entry.Results {
			for _, text := range result.Warnings {
				if strategies[text] == nil {
					texts = append(texts, text)
				}
				strategies[text] = append(strategies[text], entry.Strategy)
			}
		}
	}
	for i, text := range texts {
		texts[i] = strings.Join(slices.Compact(strategies[text]), ", ") + ": " + text
	}
	return texts
}

// Kind returns the kind of its workloads.
func (c *Comparison) Kind() *Kind { return c.Scenarios[0].Kind }

// Metrics returns those that are worth a column.
func (c *Comparison) Metrics() []Metric {
	var means []Figures
	for _, entry := range c.Entries {
		means = append(means, entry.Mean())
	}
	return c.Kind().shown(means...)
}

// Caption says what the figures are.
func (c *Comparison) Caption() string {
	what := "for " + c.Scenarios[0].Workload
	if len(c.Scenarios) > 1 {
		what = fmt.Sprintf("as means over %d workloads", len(c.Scenarios))
	}
	return fmt.Sprintf("Modelled figures %s, on the cluster %s.", what, c.Scenarios[0].Cluster.Name)
}

// WriteTable writes a row for each strategy.
func (c *Comparison) WriteTable(w io.Writer) error {
	metrics, names := c.Metrics(), []string{"strategy"}
	rows := make([]string, 1+len(c.Entries))
	for _, metric := range metrics {
		rows[0] += metric.Heading() + "\t"
	}
	rows[0] += "limits\t"
	for i, entry := range c.Entries {
		names = append(names, entry.Strategy)
		for _, metric := range metrics {
			rows[i+1] += metric.Format(entry.Mean()) + "\t"
		}
		rows[i+1] += entry.Limits().String() + "\t"
	}
	// The figures align to the right, so names are padded to keep to the left.
	width := len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) }))
	table := tabwriter.NewWriter(w, 0, 0, 0, ' ', tabwriter.AlignRight)
	for i, row := range rows {
		figures := strings.TrimRight(strings.ReplaceAll(row, "\t", "\t   "), " ")
		fmt.Fprintf(table, "%-*s\t   %s\n", width, names[i], figures)
	}
	fmt.Fprintf(table, "\n%s\n", c.Caption())
	return table.Flush()
}

// WriteJSON writes one object. Each strategy has the means under the keys of simulate, and its runs.
func (c *Comparison) WriteJSON(w io.Writer) error {
	var strategies []map[string]any
	for _, entry := range c.Entries {
		var runs []map[string]any
		for i, result := range entry.Results {
			run := map[string]any{"workload": c.Scenarios[i].Workload, "limits": result.Limits}
			runs = append(runs, result.Figures.beside(run))
		}
		strategy := map[string]any{"strategy": entry.Strategy, "limits": entry.Limits(), "runs": runs}
		strategies = append(strategies, entry.Mean().beside(strategy))
	}
	return json.NewEncoder(w).Encode(map[string]any{"cluster": c.Scenarios[0].Cluster.Name, "strategies": strategies})
}

// beside adds the figures to an object.
func (f Figures) beside(object map[string]any) map[string]any {
	for key, value := range f {
		object[key] = value
	}
	return object
}
