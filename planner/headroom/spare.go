package headroom

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// readyIn orders spare hosts of one kind: any that is on comes before all that are off.
func readyIn(n *node) knowledge.Seconds {
	if n.On {
		return n.ReadyIn
	}
	return n.Boot.Duration + 1
}

func (p *packer) sortSpares() {
	slices.SortFunc(p.unsorted, func(a, b *node) int {
		switch {
		case a.wastefulness != b.wastefulness:
			return cmp.Compare(a.wastefulness, b.wastefulness)
		case readyIn(a) != readyIn(b):
			return cmp.Compare(readyIn(a), readyIn(b))
		default:
			return a.order - b.order
		}
	})
	for i, n := range p.unsorted {
		if i == 0 || n.wastefulness != p.unsorted[i-1].wastefulness {
			p.spare = append(p.spare, nil)
		}
		p.spare[len(p.spare)-1] = append(p.spare[len(p.spare)-1], n)
	}
	p.unsorted = nil
}

// spares returns an unused host of each of the most efficient kinds that suits, and that the power
// cap allows. Hosts of a kind are taken to suit alike, unless labels matter.
func (p *packer) spares(kinds int, labelsMatter bool, suits func(*node) bool) (found []*node) {
	p.sortSpares()
	for i := 0; i < len(p.spare) && len(found) < kinds; i++ {
		for len(p.spare[i]) > 0 && p.spare[i][0].used {
			p.spare[i] = p.spare[i][1:]
		}
		kind := p.spare[i]
		if !labelsMatter {
			kind = kind[:min(len(kind), maxTargets)]
		}
		if first := slices.IndexFunc(kind, func(n *node) bool { return !n.used && p.power.allows(n.Host) && suits(n) && !p.willRest(n) }); first >= 0 {
			found = append(found, kind[first])
		}
	}
	return found
}

// willRest picks a host on its way down, which a budget is going to keep off for a while.
func (p *packer) willRest(n *node) bool {
	row := *p.View.Host(n.Name)
	if row.Sleep != knowledge.SleepAsked || row.State == knowledge.HostOff {
		return false
	}
	row.State, row.Since = knowledge.HostOff, p.Now
	until, _ := p.View.Safety().Resting(&row)
	return until.After(p.Now)
}
