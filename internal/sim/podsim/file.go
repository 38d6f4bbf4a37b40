package podsim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	maxPods   = 1_000_000
	maxCores  = 1e6
	maxMemory = 1e8 // megabytes
)

var (
	nameField  = csvfile.Field{Role: "pod", Names: []string{"pod", "pod_name", "name"}}
	ownerField = csvfile.Field{Role: "owner", Names: []string{"owner", "owner_name", "workload", "deployment"}}
	cpuField   = csvfile.Field{
		Role: "cpu", Names: []string{"cpu", "cpu_request", "cpus", "cores"}, Units: csvfile.Cores,
	}
	memoryField = csvfile.Field{
		Role: "memory", Names: []string{"memory", "memory_request", "mem", "ram"}, Units: csvfile.Megabytes,
	}
	gpuField   = csvfile.Field{Role: "gpu", Names: []string{"gpu", "gpus", "gpu_request"}}
	startField = csvfile.Field{
		Role: "start", Names: []string{"start", "start_time", "created", "creation_time"}, Units: csvfile.Seconds,
	}
	endField = csvfile.Field{
		Role: "end", Names: []string{"end", "end_time", "deleted", "deletion_time"}, Units: csvfile.Seconds,
	}
	readyField = csvfile.Field{Role: "ready_after", Names: []string{"ready_after"}, Units: csvfile.Seconds}
)

// List is the pods of a file, in order of their start.
type List struct {
	Pods []Pod
	// Origin is when the run starts, on the clock of the file, and Length the last time that the file gives.
	Origin   csvtable.Origin
	Length   time.Duration
	Warnings []string
}

// HoldsPods reports whether a file is a CSV of pods. Headers, which may be nil, name the columns of some roles.
func HoldsPods(path string, headers map[string]string) bool {
	pod := csvfile.Field{Role: nameField.Role, Names: []string{"pod", "pod_name"}} // jobs have a name too
	return csvtable.HasFields(path, headers, pod, cpuField, startField, endField)
}

// Load reads a CSV with a row for each pod.
func Load(path string, headers map[string]string) (*List, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return Parse(path, file, headers)
}

// Parse is [Load] for text that has been opened. Its messages name the path.
func Parse(path string, text io.Reader, headers map[string]string) (*List, error) {
	list := &List{}
	t := csvtable.NewTable(path, text, headers, &list.Warnings)
	if err := t.ReadFields(nameField, cpuField, startField, endField); err != nil {
		return nil, t.Locate(path, err)
	}
	c := podColumns{
		rows: t.Reader, ends: t.UseTimes(endField), starts: t.UseTimes(startField), name: t.Use(nameField),
		owner: t.Use(ownerField), cpu: t.Use(cpuField), memory: t.Use(memoryField), gpu: t.Use(gpuField),
		ready: t.Use(readyField), constraints: newConstraintColumns(t),
	}
	lines := map[string]int{}
	err := t.EachRow(maxPods, func() error {
		pod, err := c.read()
		if err != nil {
			return err
		}
		if line, taken := lines[pod.Name]; taken {
			return fmt.Errorf("line %d has a pod %s too; each needs a name of its own", line, humantext.Quote(pod.Name))
		}
		lines[pod.Name] = t.Line()
		list.Pods = append(list.Pods, pod)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := list.finish(c.starts); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c.constraints.finish(list.Pods)
	warnOfSlips(t, list.Pods)
	return list, nil
}

// warnOfSlips points out what is valid, and more likely a slip of the hand.
func warnOfSlips(t *csvtable.Table, pods []Pod) {
	if i := slices.IndexFunc(pods, func(p Pod) bool { return p.Millicores == 0 }); i >= 0 {
		t.Warn("pods that request no CPU, such as %s, use none in the simulation", humantext.Quote(pods[i].Name))
	}
	spellings := map[string]string{}
	for i := range pods {
		owner := pods[i].Owner
		key := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(owner)), ".")
		if other, known := spellings[key]; known && other != owner {
			t.Warn("%s and %s are two owners, though spelt nearly alike",
				humantext.Quote(other), humantext.Quote(owner))
			return
		}
		spellings[key] = owner
	}
}

// finish puts the pods in order, and their times on the clock of the run. With dates, that starts with the first pod.
func (l *List) finish(starts *csvtable.Timeline) error {
	if len(l.Pods) == 0 {
		return errors.New("there are no pods under the header")
	}
	slices.SortStableFunc(l.Pods, func(a, b Pod) int { return cmp.Compare(a.Start, b.Start) })
	var origin time.Duration
	if starts.Kind == csvtable.Dated {
		origin = l.Pods[0].Start
	}
	last := origin
	for i := range l.Pods {
		last = max(last, l.Pods[i].Start)
		if l.Pods[i].End != fleet.Never {
			last = max(last, l.Pods[i].End)
		}
	}
	l.Origin = starts.Origin(origin)
	l.Length = last - origin
	if l.Length < 0 || l.Length > csvtable.MaxRun {
		return fmt.Errorf("the pods span more than the limit of %s", duration.Format(csvtable.MaxRun))
	}
	for i := range l.Pods {
		l.Pods[i].Start -= origin
		if l.Pods[i].End != fleet.Never {
			l.Pods[i].End -= origin
		}
	}
	return nil
}

// podColumns are those of a list of pods.
type podColumns struct {
	rows                                 *csvfile.Reader
	starts, ends                         *csvtable.Timeline
	name, owner, cpu, memory, gpu, ready csvfile.Match
	constraints                          *constraintColumns
}

func (c podColumns) read() (pod Pod, err error) {
	// A cell shares memory with its whole row.
	pod.Name = strings.Clone(c.rows.Cell(c.name))
	if err := csvtable.CheckName(pod.Name); err != nil {
		return pod, err
	}
	if c.given(c.owner) {
		pod.Owner = strings.Clone(c.rows.Cell(c.owner))
		if err := csvtable.CheckName(pod.Owner); err != nil {
			return pod, c.rows.InColumn(c.owner, err)
		}
	}
	err = cmp.Or(c.readRequests(&pod), c.readTimes(&pod), c.constraints.read(&pod))
	return pod, err
}

func (c podColumns) given(column csvfile.Match) bool { return isGiven(c.rows.Cell(column)) }

// isGiven reports whether a cell has a value. kubectl prints <none> for one that has not.
func isGiven(cell string) bool { return !csvfile.Missing(cell) && cell != "<none>" }

func (c podColumns) readRequests(pod *Pod) error {
	cores, cpuErr := c.amount(c.cpu, maxCores)
	memory, memoryErr := c.amount(c.memory, maxMemory)
	gpus, gpuErr := c.amount(c.gpu, maxCores)
	if err := cmp.Or(cpuErr, memoryErr, gpuErr); err != nil {
		return err
	}
	if memory > 0 && !c.hasUnit(c.memory) {
		return c.rows.InColumn(c.memory, errors.New("it needs a unit, as in the header memory_gb or the cell 512Mi"))
	}
	pod.Millicores = roundUp(cores * millicoresPerCore)
	pod.Memory = knowledge.Megabytes(roundUp(memory))
	if gpus > 0 {
		pod.Resources.Set(resourceGPU, knowledge.Units(int64(math.Ceil(gpus)))) // Kubernetes gives out whole ones
	}
	return nil
}

// hasUnit reports whether the header or the cell gives the unit of a number that has been read.
func (c podColumns) hasUnit(column csvfile.Match) bool {
	_, unit, _ := c.rows.Measure(column)
	return unit != ""
}

// roundUp overlooks the error of a product such as 1.1 × 1000.
func roundUp(n float64) int64 { return int64(math.Ceil(n - 1e-6)) }

func (c podColumns) amount(column csvfile.Match, most float64) (float64, error) {
	if !c.given(column) {
		return 0, nil
	}
	return c.rows.Amount(column, 0, most)
}

// readTimes gives a pod that has no end [fleet.Never].
func (c podColumns) readTimes(pod *Pod) (err error) {
	if c.given(c.ready) {
		pod.ReadyAfter, err = csvtable.ReadLength(c.rows, c.ready)
		if err != nil {
			return err
		}
	}
	pod.End = fleet.Never
	pod.Start, err = c.starts.Read()
	if err != nil || !c.given(c.ends.Column) {
		return err
	}
	pod.End, err = c.ends.Read()
	switch {
	case err != nil:
		return err
	case c.ends.Kind != c.starts.Kind:
		return fmt.Errorf("the start is %s, and the end %s", c.starts.Kind, c.ends.Kind)
	case pod.End < pod.Start:
		return errors.New("the pod ends before it starts")
	default:
		return nil
	}
}
