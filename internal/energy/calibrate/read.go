package calibrate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

const (
	maxFileSize = 256 << 20 // bytes
	maxSamples  = 5_000_000
	maxHosts    = 10_000
	minWatts    = 0.1 // less is a meter that gave nothing
	maxWatts    = 1e6
	// maxPercent leaves room for a sensor's rounding. Past it, load is counted for each core.
	maxPercent = 105
)

var (
	loadField = csvfile.Field{
		Names: []string{
			"load", "target_load", "cpu_load", "cpu", "cpu_usage", "cpu_util", "cpu_utilization", "cpu_utilisation",
			"utilization", "utilisation", "util", "usage", "percent",
		},
		Units: csvfile.Percent,
	}
	wattsField = csvfile.Field{
		Names: []string{"watts", "power", "average_active_power", "average_power", "avg_power", "watt", "w"},
		Units: csvfile.Watts,
	}
	hostField = csvfile.Field{Names: []string{"host", "hostname", "machine", "server", "node", "instance", "subject", "model", "name"}}
)

// Measurements is what a file holds.
type Measurements struct {
	Hosts    []Host
	Warnings []string
}

// Read reads a CSV with a row for each sample, a table of SPECpower results with a row for each host,
// or the table that is pasted from one result's report.
func Read(path string) (*Measurements, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path string, text []byte) (*Measurements, error) {
	m := Measurements{Hosts: pastedResults(text)}
	if len(m.Hosts) > 0 {
		return &m, nil
	}
	rows, read := csvfile.NewReader(bytes.NewReader(text)), m.readSPECpower
	if rows.ReadFields(specIdle, specLevel(10)) != nil {
		rows = csvfile.NewReader(bytes.NewReader(text))
		read = m.readSamples
	}
	if err := read(rows); err != nil {
		return nil, rows.Locate(path, err)
	}
	return &m, nil
}

func (m *Measurements) readSamples(rows *csvfile.Reader) error {
	if err := rows.ReadFields(loadField, wattsField); err != nil {
		return fmt.Errorf("%w; measurements have the columns load, in percent, and watts", err)
	}
	load, watts, names := rows.Find(loadField), rows.Find(wattsField), rows.Find(hostField)
	index, skipped, inPercent := make(map[string]int), 0, false
	var impossible []Sample
	err := rows.Each(maxSamples, func() error {
		sample, loadUnit, err := readSample(rows, load, watts)
		switch {
		case err != nil:
			return err
		case sample.Watts < 0 || sample.Load < 0 || isSentinel(sample.Watts) || isSentinel(sample.Load):
			impossible = append(impossible, sample)
			return nil
		case sample.Watts < minWatts:
			skipped++
			return nil
		}
		if err := rows.CheckRange(load, sample.Load, 0, maxPercent); err != nil {
			return err
		}
		inPercent = inPercent || sample.Load > maxPercent/100.0 || loadUnit != ""
		name := cmp.Or(rows.Cell(names), "measured")
		if _, known := index[name]; !known {
			if len(index) == maxHosts {
				return fmt.Errorf("more hosts than the limit of %d", maxHosts)
			}
			index[name] = len(m.Hosts)
			m.Hosts = append(m.Hosts, Host{Name: name})
		}
		host := &m.Hosts[index[name]]
		host.Samples = append(host.Samples, sample)
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(m.Hosts) == 0:
		return fmt.Errorf("none of the %d rows has both a load and from %v to %.0f watts",
			skipped+len(impossible), minWatts, maxWatts)
	case skipped > 0:
		m.Warnings = append(m.Warnings, fmt.Sprintf("rows with an empty cell or 0 watts are left out (%d)", skipped))
	}
	if len(impossible) > 0 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("left out %s that cannot be real, such as %.10g W at a load of %.10g",
			humantext.Count(len(impossible), "reading"), impossible[0].Watts, impossible[0].Load))
	}
	m.scaleLoads(inPercent)
	slices.SortFunc(m.Hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	m.dropOutliers()
	return nil
}

// readSample returns the load as it is written, with its unit if it has one, and 0 watts where a
// sensor gave nothing.
func readSample(rows *csvfile.Reader, load, watts csvfile.Match) (s Sample, loadUnit string, err error) {
	if csvfile.NoFigure(rows.Cell(load)) || csvfile.NoFigure(rows.Cell(watts)) {
		return s, "", nil
	}
	if !strings.HasSuffix(strings.ToLower(rows.Cell(load)), "idle") { // SPECpower's "Active Idle"
		s.Load, loadUnit, err = rows.Measure(load)
		if err != nil {
			return s, "", err
		}
	}
	s.Watts, _, err = rows.Measure(watts)
	return s, loadUnit, err
}

func (m *Measurements) dropOutliers() {
	for i := range m.Hosts {
		host := &m.Hosts[i]
		kept, outliers := withoutOutliers(host.Samples)
		host.Samples = kept
		if len(outliers) > 0 {
			m.Warnings = append(m.Warnings, fmt.Sprintf("host %q: left out %s far from those at similar loads, such as %v W at %v %%",
				host.Name, humantext.Count(len(outliers), "reading"), outliers[0].Watts, round(100*outliers[0].Load)))
		}
	}
}

func (m *Measurements) scaleLoads(inPercent bool) {
	full := 100.0
	if !inPercent {
		full = 1
		m.Warnings = append(m.Warnings, "no load is above 1, so they are read as fractions of full load")
	}
	for _, host := range m.Hosts {
		for i := range host.Samples {
			host.Samples[i].Load = min(host.Samples[i].Load/full, 1)
		}
	}
}

// Keep drops the hosts whose name does not hold a text, in any letter case.
func (m *Measurements) Keep(text string) error {
	m.Hosts = slices.DeleteFunc(m.Hosts, func(h Host) bool { return !strings.Contains(strings.ToLower(h.Name), strings.ToLower(text)) })
	if len(m.Hosts) == 0 {
		return fmt.Errorf("no host has %q in its name", text)
	}
	return nil
}
