// Command benchmark measures the figures of docs/concepts/benchmarks.md and writes them into that page.
// Run it from the top of the checkout:
//
//	go run ./internal/testkit/benchmark [-rows REGEXP] DATA_DIR [SECTION...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
)

const pagePath = "docs/concepts/benchmarks.md"

// sections are the page's tables, by the names in their markers.
var sections = map[string]func(*bench) (*table, error){
	"classic":   func(b *bench) (*table, error) { return b.planetLab("classic", cpu, memory) },
	"slow-boot": func(b *bench) (*table, error) { return b.planetLab("slow-boot") },
	"bitbrains": (*bench).bitbrains,
	"governors": (*bench).governors,
	"prices":    (*bench).prices,
	"batch":     (*bench).batchLogs,
	"pods":      (*bench).pods,
	"workflows": (*bench).workflows,
	"eetds":     (*bench).eetdsPaper,
	"schedulers": func(b *bench) (*table, error) {
		return b.goBenchmark("./internal/taskgraph/schedulers", "Schedule", "Scheduler")
	},
	"shapes": func(b *bench) (*table, error) { return b.goBenchmark("./cmd/mapek", "Replay", "Shape") },
	"explain": func(b *bench) (*table, error) {
		return b.goBenchmark("./internal/server/console", "Explain", "Question")
	},
	"referee":    (*bench).referee,
	"day":        (*bench).simulatedDay,
	"arrivals":   func(b *bench) (*table, error) { return b.goBenchmark("./planner/rivals", "Arrivals", "Arrivals") },
	"round":      func(b *bench) (*table, error) { return b.goBenchmark("./planner/headroom", "Round", "Request") },
	"replay":     (*bench).replay,
	"commands":   (*bench).commands,
	"grule":      (*bench).grule,
	"fpga":       (*bench).fpgaPaper,
	"fpga-speed": (*bench).fpgaSpeed,
}

func main() {
	rows := regexp.MustCompile("")
	flag.TextVar(rows, "rows", rows, "simulate only the rows whose names match this `regexp`, and keep the others")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, rows, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, rows *regexp.Regexp, args []string) (err error) {
	known := slices.Sorted(maps.Keys(sections))
	if len(args) == 0 {
		return fmt.Errorf("usage: benchmark [-rows REGEXP] DATA_DIR [SECTION...], with sections from %v", known)
	}
	chosen := args[1:]
	if len(chosen) == 0 {
		chosen = known
	}
	for _, name := range chosen {
		if sections[name] == nil {
			return fmt.Errorf("no section %q%s", name, suggest.For(name, known))
		}
	}
	for _, needed := range []string{args[0], pagePath} {
		if _, err := os.Stat(needed); err != nil {
			return err
		}
	}
	scratch, err := os.MkdirTemp("", "mapek-benchmark")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	b := &bench{ctx: ctx, data: args[0], scratch: scratch, mapek: filepath.Join(scratch, "mapek"), rows: rows}
	if _, err := b.execute("go", "build", "-o", b.mapek, "./cmd/mapek"); err != nil {
		return err
	}
	for _, name := range chosen {
		if err := b.renew(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// renew measures one section and saves the page, so that a later failure loses nothing.
func (b *bench) renew(section string) error {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	_, b.before, _, err = cutSection(string(page), section)
	if err != nil {
		return err
	}
	renewedTable, err := sections[section](b)
	if err != nil {
		return err
	}
	text := renewedTable.markdown()
	fmt.Printf("%s\n\n%s\n", section, text)
	page, err = os.ReadFile(pagePath) // it may have been edited meanwhile
	if err != nil {
		return err
	}
	renewed, err := replaceSection(string(page), section, text)
	if err != nil {
		return err
	}
	return os.WriteFile(pagePath, []byte(renewed), 0o666)
}
