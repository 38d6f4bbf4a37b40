package headroom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// randomPacker has hosts of three sizes, with tasks of so few sizes that many hosts are equally full.
func randomPacker(chance *rand.Rand) *packer {
	var hosts []*simbridge.Host
	var tasks []*simbridge.Task
	for i := range 40 {
		size := 1 + chance.IntN(3)
		step := knowledge.Frequency{Speed: 1, Curve: knowledge.Curve{100, 200}}
		host := &simbridge.Host{
			Name: fmt.Sprint("h", i), Protected: chance.IntN(10) == 0, Outlook: simbridge.Outlook{On: true, Step: step},
			Hardware: &knowledge.Hardware{
				Cores: size, CoreMIPS: 1000, Memory: knowledge.Megabytes(8 * size),
				Frequencies: []knowledge.Frequency{step},
			},
		}
		hosts = append(hosts, host)
		for range chance.IntN(5) {
			task := &simbridge.Task{Name: fmt.Sprint("t", len(tasks)), Host: host}
			task.Memory = knowledge.Megabytes(1 + chance.IntN(2))
			task.Demand.Mean = knowledge.MIPS(200 * chance.IntN(3))
			tasks = append(tasks, task)
		}
	}
	p := &packer{strategy: &strategy{}, model: simbridge.NewModel(hosts, tasks)}
	for i, host := range hosts {
		p.used = append(p.used, new(newNode(host, i, options{}, mixOf(tasks))))
	}
	p.listPools()
	return p
}

func TestDestinationsThatFollowPlansAreThoseOfAPlainSearch(t *testing.T) {
	for seed := range uint64(10) {
		chance := rand.New(rand.NewPCG(seed, 0))
		p := randomPacker(chance)
		for _, task := range p.model.Tasks {
			p.destinationsListed = false
			p.listDestinations()
			sorted := slices.DeleteFunc(p.staying(), func(n *node) bool { return n.Booked() >= 1 })
			sortBestFirst(sorted, (*node).fullness)
			require.True(t, slices.Equal(sorted, p.destinations), "seed %d", seed)

			var best *node
			for _, n := range sorted {
				if n.Admits(task) != nil {
					continue
				}
				if best == nil || p.meritWith(n, task) > p.meritWith(best, task)+roundingError {
					best = n
				}
			}
			require.Same(t, best, p.destinationOf(task), "seed %d", seed)

			verbs := []simbridge.Verb{simbridge.Put, simbridge.PowerOff, simbridge.PowerOn, simbridge.SoftCordon}
			for _, verb := range verbs[:chance.IntN(len(verbs)+1)] {
				host := p.model.Hosts[chance.IntN(len(p.model.Hosts))]
				_ = p.model.Apply(simbridge.Change{Verb: verb, Host: host, Task: task}) // many are impossible
			}
		}
	}
}
