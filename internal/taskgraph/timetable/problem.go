// Package timetable is the model in which task graphs are scheduled: how long work and transfers
// take on a set of nodes, and what a schedule costs. See docs/reference/workflows.md.
//
// Times are seconds from the moment of planning. Tasks and nodes are known by their index.
package timetable

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/taskgraph"
)

// maxPairs bounds tasks times nodes, since schedulers keep tables of that size.
const maxPairs = 20_000_000

// Problem is a graph to place, the nodes to place it on, and what has happened so far.
type Problem struct {
	Graph *taskgraph.Graph
	Nodes []Node
	// LinkWatts is drawn by each transfer while it lasts.
	LinkWatts float64
	// Outputs lists the copies of tasks that have finished or are running.
	Outputs []Output
}

// Output says that a task's result is on a node, and can be read or sent from a time on.
// One on a node that is gone says that the task did finish, but that the result is lost.
type Output struct {
	Task, Node int
	At         float64
}

// Seconds returns a task's time on a node at full speed, which is infinite if it cannot run there.
func (p *Problem) Seconds(task, node int) float64 {
	t, n := &p.Graph.Tasks[task], &p.Nodes[node]
	if len(t.SecondsOn) == 0 {
		return t.Seconds / n.Speed
	}
	if seconds, ok := t.SecondsOn[n.Name]; ok {
		return seconds
	}
	return math.Inf(1)
}

// TransferSeconds returns the time that an input takes from one node to another.
func (p *Problem) TransferSeconds(input taskgraph.Input, from, to int) float64 {
	if from == to {
		return 0
	}
	return input.Seconds + input.Bytes/p.Rate(from, to)
}

// Rate returns the bytes per second between two nodes, which is infinite if neither has a limit.
func (p *Problem) Rate(from, to int) float64 {
	a, b := &p.Nodes[from], &p.Nodes[to]
	if rate := slower(a.Links[b.Name], b.Links[a.Name]); !math.IsInf(rate, 1) {
		return rate
	}
	return slower(a.BytesPerSecond, b.BytesPerSecond)
}

// slower returns the lesser of two rates, of which 0 stands for no limit.
func slower(a, b float64) float64 {
	switch {
	case a > 0 && b > 0:
		return min(a, b)
	case a > 0 || b > 0:
		return max(a, b)
	}
	return math.Inf(1)
}

// Remaining lists the tasks to place, in the graph's order: those without an output, and those
// whose output is lost although another of the list needs it.
func (p *Problem) Remaining() []int {
	started, kept := make([]bool, len(p.Graph.Tasks)), make([]bool, len(p.Graph.Tasks))
	for _, output := range p.Outputs {
		started[output.Task] = true
		kept[output.Task] = kept[output.Task] || !p.Nodes[output.Node].Gone
	}
	var remaining []int
	for task := range started {
		if !started[task] {
			remaining = append(remaining, task)
		}
	}
	for i := 0; i < len(remaining); i++ {
		for _, input := range p.Graph.Tasks[remaining[i]].Inputs {
			if started[input.Parent] && !kept[input.Parent] {
				started[input.Parent] = false
				remaining = append(remaining, input.Parent)
			}
		}
	}
	slices.Sort(remaining)
	return remaining
}

// Check returns the first reason why the problem has no schedule, such as a task that fits nowhere.
func (p *Problem) Check() error {
	if err := p.Graph.Check(); err != nil {
		return err
	}
	tasks := p.Graph.Tasks
	if len(tasks)*len(p.Nodes) > maxPairs {
		return fmt.Errorf("%d tasks on %d nodes are too many: the limit is %d for their product",
			len(tasks), len(p.Nodes), maxPairs)
	}
	names := make([]string, len(p.Nodes))
	for i, node := range p.Nodes {
		if err := node.check(); err != nil {
			return err
		}
		names[i] = node.Name
	}
	for _, output := range p.Outputs {
		if output.Task < 0 || output.Task >= len(tasks) || output.Node < 0 || output.Node >= len(p.Nodes) {
			return errors.New("an output names an unknown task or node")
		}
	}
	for _, task := range p.Remaining() {
		if err := p.checkFit(task, names); err != nil {
			return err
		}
	}
	return nil
}

func (p *Problem) checkFit(index int, nodeNames []string) error {
	task := p.Graph.Tasks[index]
	for _, name := range slices.Sorted(maps.Keys(task.SecondsOn)) {
		if !slices.Contains(nodeNames, name) {
			return fmt.Errorf("task %q has a time for %q, but the cluster has no such node%s",
				task.ID, name, suggest.For(name, nodeNames))
		}
	}
	for node := range p.Nodes {
		if !p.Nodes[node].Gone && !math.IsInf(p.Seconds(index, node), 1) {
			return nil
		}
	}
	return fmt.Errorf("task %q fits nowhere: no node that can run it is available", task.ID)
}
