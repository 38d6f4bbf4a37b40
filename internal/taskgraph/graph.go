// Package taskgraph describes task graphs and generates them.
package taskgraph

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits of a graph, well above the largest published ones.
const (
	maxTasks = 100_000
	maxEdges = 2_000_000
	// MaxAmount bounds a time in seconds or a size in bytes, so that no sum overflows.
	MaxAmount = 1e18
)

// Graph is a set of tasks, of which some need the output of others.
type Graph struct {
	Name  string `json:"name"`
	Tasks []Task `json:"tasks"`
}

// Task is a piece of work that occupies one node.
type Task struct {
	ID string `json:"id"`
	// Seconds is its time on a node of speed 1.
	Seconds float64 `json:"seconds"`
	// SecondsOn, unless empty, replaces Seconds with a time for each node by name.
	// The task can then run on no other node.
	SecondsOn map[string]float64 `json:"seconds_on,omitempty"`
	// Inputs has one edge from each parent.
	Inputs []Input `json:"inputs,omitempty"`
}

// Input is an edge. Within a node it is free. Between two it takes Seconds, plus Bytes at the link's rate.
type Input struct {
	// Parent is an index into the graph's tasks.
	Parent  int     `json:"parent"`
	Bytes   float64 `json:"bytes,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// Edges counts the inputs of all tasks.
func (g *Graph) Edges() int {
	edges := 0
	for _, task := range g.Tasks {
		edges += len(task.Inputs)
	}
	return edges
}

// Check returns the first reason why the graph cannot be scheduled on any cluster, such as a cycle.
func (g *Graph) Check() error {
	if err := CheckSize(len(g.Tasks), g.Edges()); err != nil {
		return err
	}
	seen := make(map[string]bool, len(g.Tasks))
	lastChild := slices.Repeat([]int{-1}, len(g.Tasks))
	for i, task := range g.Tasks {
		switch {
		case task.ID == "":
			return fmt.Errorf("task number %d has no id", i+1)
		case seen[task.ID]:
			return fmt.Errorf("two tasks have the id %q", task.ID)
		case !task.amountsInRange():
			return fmt.Errorf("task %q has a time or size that is not between 0 and %g", task.ID, MaxAmount)
		}
		seen[task.ID] = true
		for _, input := range task.Inputs {
			if input.Parent < 0 || input.Parent >= len(g.Tasks) {
				return fmt.Errorf("task %q has an unknown parent, at index %d", task.ID, input.Parent)
			}
			if lastChild[input.Parent] == i {
				return fmt.Errorf("task %q has the parent %q twice", task.ID, g.Tasks[input.Parent].ID)
			}
			lastChild[input.Parent] = i
		}
	}
	_, err := g.CheckCycles()
	return err
}

// CheckSize refuses a graph without tasks, or with too many tasks or edges.
func CheckSize(tasks, edges int) error {
	switch {
	case tasks == 0:
		return errors.New("the workflow has no tasks")
	case tasks > maxTasks:
		return fmt.Errorf("the workflow has more than %d tasks, which is the limit", maxTasks)
	case edges > maxEdges:
		return fmt.Errorf("the workflow has more than %d edges, which is the limit", maxEdges)
	}
	return nil
}

func (t Task) amountsInRange() bool {
	inRange := func(amount float64) bool { return amount >= 0 && amount <= MaxAmount }
	ok := inRange(t.Seconds)
	for _, seconds := range t.SecondsOn {
		ok = ok && inRange(seconds)
	}
	for _, input := range t.Inputs {
		ok = ok && inRange(input.Bytes) && inRange(input.Seconds)
	}
	return ok
}

// cycle returns tasks of which each is a parent of the next, and the last of the first, or nil.
func (g *Graph) cycle() []int {
	const onPath, cleared = 1, 2
	state := make([]uint8, len(g.Tasks))
	var path []int
	var climb func(task int) []int
	climb = func(task int) []int {
		switch state[task] {
		case cleared:
			return nil
		case onPath:
			cycle := path[slices.Index(path, task):]
			slices.Reverse(cycle[1:])
			return cycle
		}
		state[task] = onPath
		path = append(path, task)
		for _, input := range g.Tasks[task].Inputs {
			if cycle := climb(input.Parent); cycle != nil {
				return cycle
			}
		}
		state[task], path = cleared, path[:len(path)-1]
		return nil
	}
	for task := range g.Tasks {
		if cycle := climb(task); cycle != nil {
			return cycle
		}
	}
	return nil
}

// CheckCycles reports tasks that wait for each other, and returns the index of the first of them.
func (g *Graph) CheckCycles() (first int, err error) {
	cycle := g.cycle()
	if cycle == nil {
		return 0, nil
	}
	const shown = 12
	var names []string
	for _, task := range cycle[:min(len(cycle), shown)] {
		names = append(names, fmt.Sprintf("%q", g.Tasks[task].ID))
	}
	if len(cycle) > shown {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-shown))
	}
	return cycle[0], fmt.Errorf("tasks wait for each other in a cycle: %s -> %s", strings.Join(names, " -> "), names[0])
}
