package workload

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/knowledge"
)

const maxBitbrainsSize = 64 << 20 // bytes in one file

// The columns that are read, of the Grid Workloads Archive's GWA-T-12. A megahertz counts as a MIPS.
var (
	bitbrainsTime   = csvfile.Field{Names: []string{"timestamp"}}
	bitbrainsCores  = csvfile.Field{Names: []string{"cpu_cores"}}
	bitbrainsMHz    = csvfile.Field{Names: []string{"cpu_capacity_provisioned"}}
	bitbrainsMemory = csvfile.Field{Names: []string{"memory_capacity_provisioned"}, Units: csvfile.Megabytes}
)

const bitbrainsUsage = "CPU usage [MHZ]" // in full, since "CPU usage [%]" stands beside it

// bitbrains gathers the virtual machines of a trace, a file for each.
type bitbrains struct {
	machines []*series
	neverOn  int
	rows     int
}

func isCSV(name string) bool { return strings.EqualFold(filepath.Ext(name), ".csv") }

// holdsBitbrains goes by the header of the folder's first CSV.
func holdsBitbrains(folder string, names []string) bool {
	first := slices.IndexFunc(names, isCSV)
	if first < 0 {
		return false
	}
	text, err := readTrace(filepath.Join(folder, names[first]), maxBitbrainsSize)
	return err == nil && csvfile.NewReader(bytes.NewReader(text)).ReadFields(bitbrainsMHz) == nil
}

func (w *Workload) readBitbrains(folder string, names []string) error {
	var trace bitbrains
	for _, name := range names {
		if !isCSV(name) {
			w.warn(folder, "%q is not a .csv file, so it is not read as a task", name)
			continue
		}
		path := filepath.Join(folder, name)
		text, err := readTrace(path, maxBitbrainsSize)
		if err != nil {
			return err
		}
		rows := csvfile.NewReader(bytes.NewReader(text))
		if err := trace.add(name, rows); err != nil {
			return rows.Locate(path, err)
		}
	}
	return trace.finish(folder, w)
}

// add reads one machine's file. It reserves the most that it was ever given.
func (b *bitbrains) add(file string, rows *csvfile.Reader) error {
	if err := rows.ReadFields(bitbrainsTime, bitbrainsCores, bitbrainsMHz, bitbrainsMemory); err != nil {
		return err
	}
	usage := csvfile.Match{Index: rows.Column(bitbrainsUsage)}
	if !usage.Found() {
		return fmt.Errorf("the header has no column %s", bitbrainsUsage)
	}
	when := rows.Find(bitbrainsTime)
	columns := [...]csvfile.Match{rows.Find(bitbrainsCores), rows.Find(bitbrainsMHz), rows.Find(bitbrainsMemory), usage}

	machine := &series{Task: Task{Name: strings.TrimSuffix(file, filepath.Ext(file))}}
	var off []point
	err := rows.Each(maxSamples, func() error {
		b.rows++
		if b.rows > maxSamples {
			return fmt.Errorf("more samples than the limit of %d", maxSamples)
		}
		at, err := timetext.Parse(rows.Cell(when)) // headed [ms], but in seconds: its length tells
		if err != nil {
			return err
		}
		var values [len(columns)]float64
		for i, column := range columns {
			values[i], err = rows.Amount(column, 0, maxMIPS)
			if err != nil {
				return err
			}
		}
		cores, mhz, memory, used := values[0], values[1], values[2], values[3]
		sample := point{time.Duration(at.UnixNano()), knowledge.MIPS(used)}
		if cores == 0 {
			off = append(off, sample)
			return nil
		}
		r := &machine.Reservation
		r.Cores = max(r.Cores, int(math.Ceil(cores)))
		r.MIPS = max(r.MIPS, knowledge.MIPS(mhz))
		r.Memory = max(r.Memory, knowledge.Megabytes(math.Ceil(memory)))
		machine.points = append(machine.points, sample)
		return nil
	})
	if err == nil {
		b.keep(machine, off)
	}
	return err
}

// keep adds a machine that was ever on. Its rows without cores say that it was off: before its
// first other row it has not arrived, after its last it has left, and between them it is idle.
func (b *bitbrains) keep(machine *series, off []point) {
	if len(machine.points) == 0 {
		b.neverOn++
		return
	}
	machine.sort()
	first, last := machine.points[0].at, machine.points[len(machine.points)-1].at
	machine.points = append(machine.points, slices.DeleteFunc(off, func(p point) bool { return p.at <= first || p.at >= last })...)
	b.machines = append(b.machines, machine)
}

func (b *bitbrains) finish(path string, w *Workload) error {
	if len(b.machines) == 0 {
		return fmt.Errorf("%s: no .csv file here is of a machine that ever had a core; %s", path, formats)
	}
	seen := make(map[string]bool)
	for _, machine := range b.machines {
		if seen[machine.Name] {
			return fmt.Errorf("%s: two files are of the task %q; give one folder of traces at a time", path, machine.Name)
		}
		seen[machine.Name] = true
	}
	if b.neverOn > 0 {
		w.warn(path, "machines that never have a core are left out (%d of %d)", b.neverOn, b.neverOn+len(b.machines))
	}
	first, err := w.resample(path, b.machines)
	w.Origin.Date = time.Unix(0, int64(first)).UTC()
	return err
}
