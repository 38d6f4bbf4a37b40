package cluster_test

import (
	"fmt"
	"log"

	"github.com/mapek-project/mapek/simbridge/cluster"
)

func ExampleLoad() {
	spec, err := cluster.Load("classic") // or the path of a cluster file
	if err != nil {
		log.Fatal(err)
	}
	first := spec.Hosts[0]
	fmt.Println(len(spec.Hosts), "hosts")
	fmt.Println(first.Name, "has", first.Hardware.Cores, "cores")
	// Output:
	// 800 hosts
	// h0 has 2 cores
}
