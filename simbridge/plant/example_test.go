package plant_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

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
	if err := loop.Simulate(context.Background(), loop.Options{Rules: rules.Energy()}, world); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f kWh, and %.0f with all hosts always on\n", world.Totals().EnergyKWh, world.Baseline().EnergyKWh)
	// Output: 1 kWh, and 5 with all hosts always on
}
