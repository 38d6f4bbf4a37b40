package schedulers

import (
	"cmp"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/taskgraph/timetable"
)

// tolerance is the difference below which two reals count as equal. Ties go to the lowest index.
const tolerance = 1e-9

var never = math.Inf(1)

// instance is a problem as tables. It has only the tasks that remain and the nodes that are left,
// and numbers both afresh. What has already happened survives as each task's release time.
type instance struct {
	problem *timetable.Problem
	tasks   []task
	nodes   []node
	// secondsPerByte is indexed by two nodes.
	secondsPerByte [][]float64
	// byRank has every task after its parents, the most urgent first.
	byRank []int
}

type node struct {
	index     int // in the problem
	idleWatts float64
	// levels starts with full speed.
	levels []timetable.Level
}

type task struct {
	index             int // in the problem
	parents, children []edge
	on                []fit // by node
	meanSeconds       float64
}

// fit is what a task needs on one node.
type fit struct {
	// seconds is its time at full speed, or never.
	seconds float64
	// release is when the node is free and has the inputs from tasks outside the instance,
	// and fetchJoules is what their transfers cost.
	release, fetchJoules float64
}

type edge struct {
	task           int // at the other end
	bytes, seconds float64
	meanSeconds    float64
}

func newInstance(problem *timetable.Problem) *instance {
	in := &instance{problem: problem}
	for i, n := range problem.Nodes {
		if !n.Gone {
			levels := append([]timetable.Level{{Frequency: 1, Watts: n.BusyWatts}}, n.Levels...)
			in.nodes = append(in.nodes, node{index: i, idleWatts: n.IdleWatts, levels: levels})
		}
	}
	meanPerByte := in.tabulateLinks()
	remaining, copies := problem.Remaining(), problem.Copies()
	in.tasks = make([]task, len(remaining))
	for v, index := range remaining {
		t := &in.tasks[v]
		t.index = index
		t.on = in.fits(index, copies)
		t.meanSeconds = t.mean(func(int) float64 { return 1 })
		for _, input := range problem.Graph.Tasks[index].Inputs {
			if u, remains := slices.BinarySearch(remaining, input.Parent); remains {
				mean := input.Seconds + input.Bytes*meanPerByte
				e := edge{task: u, bytes: input.Bytes, seconds: input.Seconds, meanSeconds: mean}
				t.parents = append(t.parents, e)
				e.task = v
				in.tasks[u].children = append(in.tasks[u].children, e)
			}
		}
		slices.SortFunc(t.parents, func(a, b edge) int { return cmp.Compare(a.task, b.task) })
	}
	in.byRank = in.orderBy(in.heights(1))
	return in
}

// tabulateLinks fills secondsPerByte, and returns its mean over pairs of different nodes.
func (in *instance) tabulateLinks() (mean float64) {
	in.secondsPerByte = make([][]float64, len(in.nodes))
	for a, from := range in.nodes {
		in.secondsPerByte[a] = make([]float64, len(in.nodes))
		for b, to := range in.nodes {
			if a != b {
				in.secondsPerByte[a][b] = 1 / in.problem.Rate(from.index, to.index)
				mean += in.secondsPerByte[a][b]
			}
		}
	}
	return mean / float64(max(1, len(in.nodes)*(len(in.nodes)-1)))
}

func (in *instance) fits(index int, copies [][]timetable.Output) []fit {
	p := in.problem
	fits := make([]fit, len(in.nodes))
	for n, node := range in.nodes {
		fits[n] = fit{seconds: p.Seconds(index, node.index), release: max(0, p.Nodes[node.index].FreeAt)}
	}
	for _, input := range p.Graph.Tasks[index].Inputs {
		if len(copies[input.Parent]) == 0 {
			continue
		}
		for n, node := range in.nodes {
			source, seconds := p.Source(input, copies[input.Parent], node.index)
			fits[n].release = max(fits[n].release, source.At+seconds)
			fits[n].fetchJoules += p.LinkWatts * seconds
		}
	}
	return fits
}

func (t *task) edges() int { return len(t.parents) + len(t.children) }

// mean averages the task's time, multiplied by a weight, over the nodes that can run it.
func (t *task) mean(weight func(node int) float64) float64 {
	var sum, count float64
	for n, on := range t.on {
		if on.seconds < never {
			sum += on.seconds * weight(n)
			count++
		}
	}
	return sum / count
}

func (in *instance) busyWatts(n int) float64 { return in.nodes[n].levels[0].Watts }

// transfer returns the time that an edge takes between two nodes, in either direction.
func (in *instance) transfer(e *edge, a, b int) float64 {
	if a == b {
		return 0
	}
	return e.seconds + e.bytes*in.secondsPerByte[a][b]
}

// price turns placements in the instance's numbers, parents first, into the problem's schedule.
func (in *instance) price(placements []timetable.Placement) *timetable.Schedule {
	placements = inStartOrder(placements)
	for i, placed := range placements {
		placements[i].Task, placements[i].Node = in.tasks[placed.Task].index, in.nodes[placed.Node].index
	}
	return in.problem.Price(placements)
}

// inStartOrder returns a sorted copy. Tasks that take no time keep their order, so parents stay first.
func inStartOrder(placements []timetable.Placement) []timetable.Placement {
	return slices.SortedStableFunc(slices.Values(placements), func(a, b timetable.Placement) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
}
