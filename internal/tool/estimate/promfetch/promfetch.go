// Package promfetch fetches the history of hosts from Prometheus, as files that the reader of usage takes.
package promfetch

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/hostmetrics"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/connect/promquery"
)

const (
	// finestStep is that of a period of up to maxSteps of it, which is over a month. A longer one gets
	// a multiple, so that the simulation takes no longer.
	finestStep = 5 * time.Minute
	maxSteps   = 10_000
	// slowSteps is how many steps one sample covers for what hardly changes.
	slowSteps = 12
)

// Options say where to fetch, and what.
type Options struct {
	Server endpoint.HTTP
	// Query gives the CPU load of each host. Without it, node_exporter's is taken.
	Query string
}

// fetch is one query, and the file that its answers go to.
type fetch struct {
	file, query string
	step        time.Duration
}

// Fetch writes the CPU load of each host into a folder, and its cores, memory and power if Prometheus
// has them. It returns the paths of those files, the load first.
func Fetch(ctx context.Context, dir string, since, until time.Time, options Options) ([]string, error) {
	client, err := options.Server.Client()
	if err != nil {
		return nil, fmt.Errorf("reaching Prometheus: %w", err)
	}
	var paths []string
	for i, f := range fetches(options.Query, until.Sub(since)) {
		path := filepath.Join(dir, f.file)
		period := promquery.Range{Since: since, Until: until, Step: f.step}
		samples, err := promquery.SaveRange(ctx, client, f.query, period, path)
		switch {
		case err != nil:
			return nil, fmt.Errorf("fetching %s from Prometheus: %w", f.file, err)
		case samples > 0:
			paths = append(paths, path)
		case i == 0:
			return nil, nothingFor(options.Query, since, until)
		}
	}
	return paths, nil
}

func nothingFor(query string, since, until time.Time) error {
	period := fmt.Sprintf("from %s to %s", since.UTC().Format(time.RFC3339), until.UTC().Format(time.RFC3339))
	if query != "" {
		return fmt.Errorf("the query %s gives no sample in Prometheus %s", humantext.Quote(query), period)
	}
	return fmt.Errorf("node_exporter's node_cpu_seconds_total has no sample in Prometheus %s; "+
		"give another --since, or a --query for the CPU load of each host", period)
}

// fetches lists the queries, that of the load first.
func fetches(loadQuery string, length time.Duration) []fetch {
	step := (length / maxSteps).Truncate(finestStep) + finestStep
	slow := min(slowSteps*step, max(length/2, step).Truncate(step))
	window := model.Duration(step).String()
	slowWindow := model.Duration(slow).String()
	if loadQuery == "" {
		loadQuery = named(hostmetrics.CPUShareName, "clamp_min("+fmt.Sprintf(hostmetrics.LoadQuery, window)+", 0)")
	}
	cores := `count by (instance) (count by (instance, cpu) (last_over_time(node_cpu_seconds_total{mode="idle"}[` +
		slowWindow + `])))`
	total := `max by (instance) (max_over_time(node_memory_MemTotal_bytes[` + slowWindow + `]))`
	available := `min by (instance) (min_over_time(node_memory_MemAvailable_bytes[` + slowWindow + `]))`
	rapl := func(zone string) string {
		rate := fmt.Sprintf("rate(node_rapl_%s_joules_total[%s])", zone, window)
		return "sum by (instance) (max by (instance, path, index) (" + rate + "))"
	}
	processors := fmt.Sprintf("(%[1]s + %[2]s) or %[1]s", rapl("package"), rapl("dram"))
	return []fetch{
		{"cpu.json", loadQuery, step},
		{"cores.json", named(hostmetrics.CoresName, cores), slow},
		{"memory.json", named("node_memory_MemTotal_bytes", total), slow},
		{"memory-available.json", named("node_memory_MemAvailable_bytes", available), slow},
		{"power.json", `{__name__=~"` + hostmetrics.WattsNames + `"}`, step},
		{"rapl.json", named(hostmetrics.ProcessorWattsName, processors), step},
	}
}

// named gives the result of a query a metric's name, by which its file is read whatever that is called.
func named(name, query string) string {
	return fmt.Sprintf(`label_replace(%s, "__name__", %q, "", "")`, query, name)
}
