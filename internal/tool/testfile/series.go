package testfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// gap stands in a series for a step without a value.
const gap = "_"

// series is one field's value at each step.
type series struct {
	name   string
	runs   []run
	length int
}

// run is one word of a series: so many steps from a first value to a last.
type run struct {
	first, last  knowledge.Value
	start, steps int
}

// series reads a line of words, or a list of plain values.
func (b *builder) series(field expression.Field, node *yamlfile.Node) (series, bool) {
	s := series{name: field.Name}
	for _, item := range node.Items {
		var value knowledge.Value
		if item.Text != gap {
			value = b.value(field, item)
		}
		s.add(run{first: value, last: value, steps: 1})
	}
	offset := 0
	for word := range strings.FieldsSeq(node.Text) {
		offset += strings.Index(node.Text[offset:], word)
		parsed, err := parseRun(word, field.Type)
		if err != nil {
			node.Place.Inside(offset).Report("series of %s: %.40q %v", field.Name, word, err)
			return s, false
		}
		s.add(parsed)
		offset += len(word)
	}
	if s.length == 0 {
		node.Place.Report("the series of %s needs values, such as: 4 5*3 _ 10..40*4", field.Name)
	}
	return s, s.length > 0
}

func (s *series) add(next run) {
	next.start = s.length
	s.runs = append(s.runs, next)
	s.length += next.steps
}

func (s *series) at(step int) knowledge.Value {
	i, exact := slices.BinarySearchFunc(s.runs, step, func(r run, step int) int { return cmp.Compare(r.start, step) })
	if !exact {
		i--
	}
	r := s.runs[i]
	if r.first == r.last || step == r.start+r.steps-1 {
		return r.last
	}
	first, _ := r.first.Number()
	last, _ := r.last.Number()
	return knowledge.Number(first + (last-first)*float64(step-r.start)/float64(r.steps-1))
}

// parseRun reads VALUE, VALUE*STEPS or FIRST..LAST*STEPS.
func parseRun(word string, of knowledge.Type) (r run, err error) {
	word, steps, repeated := strings.Cut(word, "*")
	r.steps = 1
	if repeated {
		r.steps, err = strconv.Atoi(steps)
		if err != nil || r.steps < 1 || r.steps > maxInputs {
			return r, fmt.Errorf("needs a count from 1 to %d after the *", maxInputs)
		}
	}
	first, last, ramp := strings.Cut(word, "..")
	if !ramp || of != knowledge.TypeNumber {
		first, last = word, word
	} else if r.steps < 2 || first == gap || last == gap {
		return r, errors.New("needs two numbers and a count of 2 or more, as in 10..40*4")
	}
	r.first, err = parseValue(first, of)
	if err == nil {
		r.last, err = parseValue(last, of)
	}
	return r, err
}

func parseValue(word string, of knowledge.Type) (knowledge.Value, error) {
	value := (&yamlfile.Node{Kind: yamlfile.Scalar, Text: word}).Value()
	switch {
	case word == gap:
		return knowledge.Value{}, nil
	case of == knowledge.TypeString && strings.HasSuffix(word, ","):
		return value, errors.New("ends in a comma: separate the values with spaces, or make them a [list]")
	case of == knowledge.TypeString:
		return knowledge.String(word), nil
	case value.Type() != of:
		return value, fmt.Errorf("is not a %v (values are separated by spaces, and 5*3 is 5 three times)", of)
	default:
		return value, nil
	}
}
