package hostmetrics

import (
	"cmp"
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
)

// modeSums is the CPU time of one host at one time, in seconds a second.
type modeSums struct {
	idle, busy float64
	// idleCPUs counts the series of the mode idle.
	idleCPUs int
	hasUser  bool
}

// sharesOfModes works out each host's busy share from its counters by CPU and mode. It adds the
// number of the host's CPUs to the set.
func (s *Set) sharesOfModes(all []*series) ([]Load, error) {
	byHost := groupByHost(all)
	if nameless := byHost[""]; nameless != nil {
		return nil, nameless[0].refuse("has no label instance to name its host")
	}
	if !slices.ContainsFunc(all, func(each *series) bool { return each.labels["mode"] == "idle" }) {
		s.warn(all[0].Path, `it has no series with mode="idle", so only the modes that it has count as load`)
	}
	var loads []Load
	for _, name := range slices.Sorted(maps.Keys(byHost)) {
		group := byHost[name]
		cpus := len(groupBy(group, cpuOf))
		count := []promjson.Point{{Value: float64(cpus)}}
		s.all = append(s.all, &series{Source: group[0].Source, role: cores, labels: group[0].labels, points: count})
		loads = append(loads, Load{
			Name: name, Path: group[0].Path, Unit: "fraction", IsHost: true, Points: busyShares(group, cpus),
		})
	}
	return loads, nil
}

func cpuOf(s *series) string { return string(cmp.Or(s.labels["cpu"], s.labels["core"])) }

func busyShares(all []*series, cpus int) (shares []promjson.Point) {
	sums := make(map[model.Time]modeSums)
	// A host that two jobs scrape has each counter twice.
	byCounter := groupBy(all, func(each *series) string { return cpuOf(each) + "/" + string(each.labels["mode"]) })
	for _, counter := range slices.Sorted(maps.Keys(byCounter)) {
		twins := byCounter[counter]
		for _, point := range combine(twins, func(first, _ float64) float64 { return first }) {
			sums[point.At] = sums[point.At].with(twins[0].labels["mode"], point.Value)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(sums)) {
		if share, known := sums[at].share(cpus); known {
			shares = append(shares, promjson.Point{At: at, Value: min(max(share, 0), 1)})
		}
	}
	return shares
}

func (m modeSums) with(mode model.LabelValue, rate float64) modeSums {
	switch mode {
	case "idle":
		m.idle += rate
		m.idleCPUs++
	case "iowait":
		m.idle += rate
	default:
		m.busy += rate
		m.hasUser = m.hasUser || mode == "user"
	}
	return m
}

// share prefers the ratio of the modes, which holds even where the step and the scrapes are out of
// phase. Counters that all stand still are the last scrape of a host that has gone.
func (m modeSums) share(cpus int) (share float64, known bool) {
	switch {
	case m.idleCPUs == 0:
		return m.busy / float64(cpus), true
	case m.hasUser:
		return m.busy / (m.busy + m.idle), m.busy+m.idle > 0
	default:
		return 1 - m.idle/float64(m.idleCPUs), true
	}
}
