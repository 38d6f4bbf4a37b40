package workload

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// defaultMemory is what a task holds if its CSV does not say.
	defaultMemory knowledge.Megabytes = 1024

	maxLabels = 4096 // bytes
)

var (
	coresField = csvfile.Field{
		Role: "cores",
		Names: []string{
			"cores", "cpus", "vcpus", "cpu_cores", "size",
			"alloc_cpus", "n_cpus", "num_cpus", "n_cores", "num_cores", "processors", "procs", "n_procs", "req_cpus",
		},
		Units: csvfile.Cores,
	}
	memoryField = csvfile.Field{Role: "memory", Names: []string{"memory", "mem", "ram"}, Units: csvfile.Megabytes}
	labelsField = csvfile.Field{Role: "labels", Names: []string{"labels"}}
)

// traits are the optional columns that describe a task.
type traits struct {
	rows                        *csvfile.Reader
	mips, cores, memory, labels csvfile.Match
}

func (t *table) useTraits(reserved csvfile.Field) traits {
	return traits{t.Reader, t.Use(reserved), t.Use(coresField), t.Use(memoryField), t.Use(labelsField)}
}

// read adds what the current row says. A task reserves the most that any of its rows gives.
func (c traits) read(task *Task) error {
	var values [3]float64
	for i, column := range [...]csvfile.Match{c.mips, c.cores, c.memory} {
		if csvfile.Missing(c.rows.Cell(column)) {
			continue
		}
		var err error
		values[i], err = c.rows.Amount(column, 0, maxMIPS)
		if err != nil {
			return err
		}
	}
	r := &task.Reservation
	r.MIPS = max(r.MIPS, knowledge.MIPS(values[0]))
	r.Cores = max(r.Cores, int(math.Ceil(values[1])))
	r.Memory = max(r.Memory, knowledge.Megabytes(math.Ceil(values[2])))
	return task.addLabels(c.rows.Cell(c.labels))
}

func (t *Task) addLabels(text string) error {
	if len(text) > maxLabels {
		return fmt.Errorf("labels are longer than the limit of %d bytes", maxLabels)
	}
	for pair := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ';' || unicode.IsSpace(c) }) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" || !csvtable.Printable(pair) {
			return fmt.Errorf("%s is not a label; write them as disk=ssd tier=web", humantext.Quote(pair))
		}
		if before, ok := t.Labels[name]; ok && before != value {
			return fmt.Errorf("the label %s was %s before, and cannot change", humantext.Quote(name), humantext.Quote(before))
		}
		if t.Labels == nil {
			t.Labels = make(map[string]string)
		}
		t.Labels[name] = value
	}
	return nil
}

// complete fills in what no column gave.
func complete(r *knowledge.Reservation) {
	r.Cores = cmp.Or(r.Cores, int(math.Ceil(float64(r.MIPS/knowledge.StandardCoreMIPS))), 1)
	r.MIPS = cmp.Or(r.MIPS, knowledge.MIPS(r.Cores)*knowledge.StandardCoreMIPS)
	r.Memory = cmp.Or(r.Memory, defaultMemory)
}
