package rivals_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// The loop has each rival built in, with a rule set of the same name.
func Example() {
	spec, err := cluster.Load("classic")
	if err != nil {
		log.Fatal(err)
	}
	spec.Hosts = spec.Hosts[:10]
	world, err := plant.New(spec, workload.Generate(12, 6*time.Hour, 1), plant.Options{})
	if err != nil {
		log.Fatal(err)
	}
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [first-fit]"})
	if err != nil {
		log.Fatal(err)
	}
	if err := loop.Simulate(context.Background(), loop.Options{Rules: set}, world); err != nil {
		log.Fatal(err)
	}
	fmt.Println(world.Totals().HostsOn, "hosts on, after", world.Totals().Migrations, "migrations")
	// Output: 5 hosts on, after 0 migrations
}
