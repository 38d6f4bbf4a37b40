package page

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

type hosts struct {
	Groups []*group `json:"groups"`
	// Labels are some of those by which they could be grouped instead.
	Labels []string `json:"labels"`
}

// group is the hosts that agree in one label. Name is its value, which is empty where they lack it.
type group struct {
	Name  string `json:"name"`
	Hosts []tile `json:"hosts"`
}

// tile is the little that is sent of every host.
type tile struct {
	Name  string              `json:"name"`
	State knowledge.HostState `json:"state"`
	// Load and Speed are whole percents, of a host that is on.
	Load  *float64 `json:"load,omitempty"`
	Speed float64  `json:"speed,omitempty"`
	// Orders has a word for each that stands or is under way.
	Orders []string `json:"orders,omitempty"`
}

// hostAsleep stands for the state of a host that is off by the loop's own doing.
const hostAsleep knowledge.HostState = "asleep"

func tileOf(host console.HostGlance) tile {
	t := tile{Name: host.Name, State: console.StateOf(host.Host), Orders: orderMarks(host.Host)}
	switch {
	case t.State == knowledge.HostOff && host.Sleep != "":
		t.State = hostAsleep
	case host.State == knowledge.HostOn:
		t.Speed = math.Round(100 * host.Speed)
	}
	if host.Percent != nil {
		t.Load = new(math.Round(*host.Percent))
	}
	return t
}

func groupHosts(all []console.HostGlance, label string) hosts {
	const offeredLabels = 50
	grouped, byName, labels := hosts{Groups: []*group{}}, map[string]*group{}, map[string]bool{label: true}
	for _, host := range all {
		name := host.Labels[label]
		if byName[name] == nil {
			byName[name] = &group{Name: name}
			grouped.Groups = append(grouped.Groups, byName[name])
		}
		byName[name].Hosts = append(byName[name].Hosts, tileOf(host))
		for other := range host.Labels {
			labels[other] = true
		}
	}
	grouped.Labels = slices.Sorted(maps.Keys(labels))[:min(len(labels), offeredLabels)]
	return grouped
}

type hostDetail struct {
	Tile   tile                `json:"tile"`
	Answer *console.HostAnswer `json:"answer"`
	// Reasons are the answer's, with the decisions to link to.
	Reasons []console.Reason  `json:"reasons"`
	Orders  []console.Reason  `json:"orders"`
	Model   [][2]string       `json:"model,omitempty"`
	Draw    figure            `json:"draw"`
	Labels  map[string]string `json:"labels,omitempty"`
	Latest  *console.Listing  `json:"latest"`
}

// describeHost returns nil if no host has the name.
func describeHost(ctx context.Context, operator *console.Console, all []console.HostGlance, name string) (detail *hostDetail, err error) {
	at := slices.IndexFunc(all, func(host console.HostGlance) bool { return host.Name == name })
	if at < 0 {
		return nil, nil
	}
	host := all[at]
	detail = &hostDetail{Tile: tileOf(host), Draw: figureOf(host.Draw), Labels: host.Labels}
	detail.Orders = orderSentences(host.Host)
	detail.Answer, err = operator.Host(ctx, name)
	if err != nil || detail.Answer == nil { // it may have left the cluster since the glance
		return nil, err
	}
	detail.Reasons = detail.Answer.Cited
	detail.Model = detail.Answer.Model.Facts()
	shelves := []console.Shelf{console.Plans, console.Orders, console.Actions}
	detail.Latest, err = operator.Recent(ctx, console.Filter{Shelves: shelves, Subject: name, Most: listedBeside})
	return detail, err
}
