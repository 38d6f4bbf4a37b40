package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/knowledge"
)

// specLevels counts the loads of a SPECpower result: idle, and 10 to 100 %.
const specLevels = 11

// A table of results is headed as in a result's own file, or as in SPEC's list of them all.
var specIdle = csvfile.Field{
	Names:     []string{"activeidle", "active_idle"},
	Resembles: func(header string) bool { return headsSPECWatts(header, "idle") },
	Units:     csvfile.Watts,
}

func specLevel(percent int) csvfile.Field {
	return csvfile.Field{
		Names:     []string{strconv.Itoa(percent) + "_avgpower", strconv.Itoa(percent) + "_avg_power"},
		Resembles: func(header string) bool { return headsSPECWatts(header, strconv.Itoa(percent)) },
		Units:     csvfile.Watts,
	}
}

// headsSPECWatts reports whether a header is like "Average watts @ 10% of target load".
func headsSPECWatts(header, load string) bool {
	words := csvfile.Words(header)
	return strings.Contains(header, "@") && slices.Contains(words, "watts") && slices.Contains(words, load)
}

// readSPECpower reads a table with a row for each result, whose header is already read. A
// megahertz counts as a MIPS.
func (m *Measurements) readSPECpower(rows *csvfile.Reader) error {
	find := func(units csvfile.Units, names ...string) csvfile.Match {
		return rows.Find(csvfile.Field{Names: names, Units: units})
	}
	levels := []csvfile.Match{rows.Find(specIdle)}
	for percent := 10; percent <= 100; percent += 10 {
		level := rows.Find(specLevel(percent))
		if !level.Found() {
			return fmt.Errorf("the header has no column %d_AvgPower", percent)
		}
		levels = append(levels, level)
	}
	vendor, model := find(nil, "hw_vendor", "hardware_vendor"), find(nil, "hw_model", "system")
	cpus := find(nil, "hw_cpusenabled", "#_cores", "cores")
	frequency := find(csvfile.MIPS, "hw_cpufreq", "processor_mhz")
	memory := find(csvfile.Megabytes, "hw_memamountgb", "memory", "total_memory")
	memory.Unit = "gb"
	withdrawn := 0
	err := rows.Each(maxHosts, func() error {
		if csvtable.IsSum(rows.FirstCell()) {
			m.Warnings = append(m.Warnings, fmt.Sprintf("the row of totals is left out (line %d)", rows.Line()))
			return nil
		}
		// SPEC lists a result that broke its rules without the figures.
		if cell := rows.Cell(levels[specLevels-1]); csvfile.NoFigure(cell) || cell == "0" || cell == "NC" {
			withdrawn++
			return nil
		}
		name := strings.TrimSpace(rows.Cell(vendor) + " " + rows.Cell(model))
		host := Host{Name: cmp.Or(name, "result "+strconv.Itoa(len(m.Hosts)+1))}
		for i, column := range levels {
			watts, err := rows.Amount(column, minWatts, maxWatts)
			if err != nil {
				return err
			}
			host.Samples = append(host.Samples, Sample{float64(i) / 10, watts})
		}
		mhz, mhzErr := optional(rows, frequency, 500_000)
		megabytes, memoryErr := optional(rows, memory, 1e9)
		cores, _, _ := strings.Cut(rows.Cell(cpus), " ") // "12 cores, 2 chips, 6 cores/chip"
		host.Cores, _ = strconv.Atoi(cores)              // 0 is unknown
		host.CoreMIPS = knowledge.MIPS(mhz)
		host.Memory = knowledge.Megabytes(megabytes)
		m.Hosts = append(m.Hosts, host)
		return cmp.Or(mhzErr, memoryErr)
	})
	if withdrawn > 0 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("results without figures are left out (%d)", withdrawn))
	}
	if err == nil && len(m.Hosts) == 0 {
		return errors.New("no result has its watts")
	}
	return err
}

func optional(rows *csvfile.Reader, column csvfile.Match, most float64) (float64, error) {
	if csvfile.NoFigure(rows.Cell(column)) {
		return 0, nil
	}
	return rows.Amount(column, 0, most)
}
