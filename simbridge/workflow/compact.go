package workflow

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// compact is a graph in columns, which takes a few dozen bytes a task.
type compact struct {
	Name    string    `json:"name,omitempty"`
	IDs     []string  `json:"ids"`
	Seconds []float64 `json:"seconds"`
	// SecondsOn is by the task's index.
	SecondsOn map[int]map[string]float64 `json:"seconds_on,omitempty"`
	// An edge is [parent, child, bytes, seconds], without the zeros at its end.
	Edges [][]float64 `json:"edges,omitempty"`
}

// MarshalJSON writes the compact form, from which UnmarshalJSON gets the same graph.
func (g Graph) MarshalJSON() ([]byte, error) {
	c := compact{Name: g.Name, SecondsOn: map[int]map[string]float64{}}
	for i, task := range g.Tasks {
		c.IDs, c.Seconds = append(c.IDs, task.ID), append(c.Seconds, task.Seconds)
		if len(task.SecondsOn) > 0 {
			c.SecondsOn[i] = task.SecondsOn
		}
		for _, input := range task.Inputs {
			edge := []float64{float64(input.Parent), float64(i), input.Bytes, input.Seconds}
			for len(edge) > 2 && edge[len(edge)-1] == 0 {
				edge = edge[:len(edge)-1]
			}
			c.Edges = append(c.Edges, edge)
		}
	}
	return json.Marshal(c)
}

// UnmarshalJSON reads and checks any form in JSON that [Parse] reads, but drops the warnings.
func (g *Graph) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, _, err := parseJSON("workflow", text)
	if err == nil {
		*g = *parsed
	}
	return err
}

func parseCompact(text []byte) (*Graph, []string, error) {
	var c compact
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return nil, nil, explainJSON(text, err)
	}
	if err := checkSize(len(c.IDs), len(c.Edges)); err != nil {
		return nil, nil, err
	}
	if len(c.Seconds) != len(c.IDs) {
		return nil, nil, fmt.Errorf(`"ids" has %d tasks, but "seconds" has %d`, len(c.IDs), len(c.Seconds))
	}
	var f flaws
	g := &Graph{Name: c.Name, Tasks: make([]Task, len(c.IDs))}
	for i, id := range c.IDs {
		g.Tasks[i] = Task{ID: id, Seconds: f.negativeTimes.atLeastZero(c.Seconds[i], id)}
		for node, seconds := range c.SecondsOn[i] {
			g.Tasks[i].setSecondsOn(node, f.negativeTimes.atLeastZero(seconds, id))
		}
		delete(c.SecondsOn, i)
	}
	if len(c.SecondsOn) > 0 {
		return nil, nil, fmt.Errorf(`"seconds_on" has a key that is not a task's index, from 0 to %d`, len(c.IDs)-1)
	}
	isTask := func(index float64) bool {
		return index >= 0 && index < float64(len(c.IDs)) && index == float64(int(index))
	}
	for i, edge := range c.Edges {
		if len(edge) < 2 || len(edge) > 4 || !isTask(edge[0]) || !isTask(edge[1]) {
			return nil, nil, fmt.Errorf("edge number %d is not [parent, child, bytes, seconds] with tasks from 0 to %d", i+1, len(c.IDs)-1)
		}
		edge = append(edge, 0, 0)
		child := &g.Tasks[int(edge[1])]
		child.Inputs = append(child.Inputs, Input{
			Parent: int(edge[0]), Bytes: f.negativeSizes.atLeastZero(edge[2], child.ID), Seconds: f.negativeTimes.atLeastZero(edge[3], child.ID),
		})
	}
	return f.finish(g)
}

func (t *Task) setSecondsOn(node string, seconds float64) {
	if t.SecondsOn == nil {
		t.SecondsOn = map[string]float64{}
	}
	t.SecondsOn[node] = seconds
}
