package site

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/calibrate"
	"github.com/mapek-project/mapek/knowledge"
)

// AddReadings gives hosts the readings in a file that [calibrate.Read] takes. A file that is of one
// machine, which is none of the hosts, stands for them all.
func AddReadings(hosts []Host, path string) (warnings []string, err error) {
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
		host.Readings = append(readingsOf(measured), host.Readings...)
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

// giveToEachType adds readings to the first host of each type, with which the others share them.
func giveToEachType(hosts []Host, readings []Reading) {
	given := make(map[hostType]bool)
	for i, host := range hosts {
		if !given[typeOf(host)] {
			given[typeOf(host)] = true
			hosts[i].Readings = slices.Concat(host.Readings, readings)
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
