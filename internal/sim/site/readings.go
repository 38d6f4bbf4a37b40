package site

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/calibrate"
	"github.com/mapek-project/mapek/knowledge"
)

// Power is what the user says of the hosts' power. A zero field says nothing.
type Power struct {
	// File has readings of load and watts, and IdleWatts is what every host draws when idle.
	File      string
	IdleWatts float64
	// Year is that of the hosts which have none.
	Year int
}

// Apply returns a copy of some hosts with what the user says. That replaces their own readings.
func (p Power) Apply(hosts []Host) (_ []Host, warnings []string, err error) {
	const firstYear, lastYear, mostWatts = 1990, 2100, 20_000
	switch {
	case p.Year != 0 && (p.Year < firstYear || p.Year > lastYear):
		return nil, nil, fmt.Errorf("--year %d: give the year in which the hosts were new, such as 2019", p.Year)
	case p.IdleWatts != 0 && !(p.IdleWatts >= 1 && p.IdleWatts <= mostWatts):
		return nil, nil, fmt.Errorf("--idle-watts %v: give what one host draws, from 1 to %d", p.IdleWatts, mostWatts)
	case p.IdleWatts != 0 && p.File != "":
		return nil, nil, errors.New("give --idle-watts or --power, not both")
	}
	hosts = slices.Clone(hosts)
	for i := range hosts {
		hosts[i].Year = cmp.Or(hosts[i].Year, p.Year)
	}
	if p.IdleWatts != 0 {
		giveToEachType(hosts, []Reading{{Watts: knowledge.Watts(p.IdleWatts)}})
	}
	if p.File != "" {
		warnings, err = addReadings(hosts, p.File)
	}
	return hosts, warnings, err
}

// addReadings gives hosts the readings in a file that [calibrate.Read] takes. A file that is of one
// machine, which is none of the hosts, stands for them all.
func addReadings(hosts []Host, path string) (warnings []string, err error) {
	measurements, err := calibrate.Read(path)
	if err != nil {
		return nil, err
	}
	for _, warning := range measurements.Warnings {
		warnings = append(warnings, path+": "+warning)
	}
	byName := make(map[string]*Host)
	for i := range hosts {
		byName[shortName(hosts[i].Name)] = &hosts[i]
	}
	for i := range hosts { // a full name wins over a short one
		byName[hosts[i].Name] = &hosts[i]
	}
	var unknown []calibrate.Host
	for _, measured := range measurements.Hosts {
		host := byName[measured.Name]
		if host == nil {
			host = byName[shortName(measured.Name)]
		}
		if host == nil {
			unknown = append(unknown, measured)
			continue
		}
		host.Readings = readingsOf(measured)
	}
	switch {
	case len(unknown) == 0:
	case len(measurements.Hosts) == 1:
		giveToEachType(hosts, readingsOf(unknown[0]))
	case len(unknown) == len(measurements.Hosts):
		return nil, fmt.Errorf("%s: none of its hosts, such as %s, is in the cluster; "+
			"use the cluster's names, or give the readings of one machine for all", path, humantext.Quote(unknown[0].Name))
	default:
		warnings = append(warnings, fmt.Sprintf("%s: hosts that are not in the cluster are left out (%d, such as %s)",
			path, len(unknown), humantext.Quote(unknown[0].Name)))
	}
	return warnings, nil
}

// giveToEachType leaves readings only on the first host of each type, with which the others share them.
func giveToEachType(hosts []Host, readings []Reading) {
	given := make(map[hostType]bool)
	for i, host := range hosts {
		hosts[i].Readings = nil
		if !given[typeOf(host)] {
			given[typeOf(host)] = true
			hosts[i].Readings = readings
		}
	}
}

func readingsOf(host calibrate.Host) []Reading {
	readings := make([]Reading, len(host.Samples))
	for i, s := range host.Samples {
		readings[i] = Reading{Load: s.Load, Watts: knowledge.Watts(s.Watts)}
	}
	return readings
}

// shortName drops the port and the domain that an exporter adds to a host's name.
func shortName(name string) string {
	if host, _, err := net.SplitHostPort(name); err == nil {
		name = host
	}
	if net.ParseIP(name) == nil {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}
