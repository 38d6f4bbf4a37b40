package headroom_test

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

// The loop has the strategy built in, and the rule set energy uses it.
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
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [energy]"})
	if err != nil {
		log.Fatal(err)
	}
	if err := loop.Simulate(context.Background(), loop.Options{Rules: set}, world); err != nil {
		log.Fatal(err)
	}
	totals := world.Totals()
	fmt.Println("most hosts are off:", totals.HostsOn < 5)
	fmt.Println("over 99 % of demand was served:", totals.UnservedPercent < 1)
	// Output:
	// most hosts are off: true
	// over 99 % of demand was served: true
}
