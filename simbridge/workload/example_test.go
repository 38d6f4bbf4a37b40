package workload_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/simbridge/workload"
)

func ExampleGenerate() {
	load := workload.Generate(10, 24*time.Hour, 1)
	fmt.Println(len(load.Tasks), "tasks, each with", len(load.Tasks[0].Demand), "samples of", load.Interval)
	// Output: 10 tasks, each with 288 samples of 5m0s
}

func ExampleLoad() {
	load, err := workload.Load("../../examples/workloads/usage.csv")
	if err != nil {
		log.Fatal(err)
	}
	for _, task := range load.Tasks {
		fmt.Println(task.Name, "first wants", task.Demand[0], "of its", task.Reservation.MIPS, "MIPS")
	}
	// Output:
	// cache first wants 40 of its 1000 MIPS
	// db first wants 700 of its 2000 MIPS
	// web first wants 450 of its 2000 MIPS
}
