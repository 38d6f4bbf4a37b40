package standby

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// costs are those of one node, above what it draws when off.
type costs struct {
	idle       knowledge.Watts
	boot, stop knowledge.Joules
	bootTime   time.Duration
	// horizon is how far a forecast looks: a little past a boot, so that waking ahead can pay.
	horizon time.Duration
}

func costsOf(h *knowledge.Hardware) costs {
	aboveOff := func(watts knowledge.Watts) knowledge.Watts { return max(watts-h.OffWatts, 0) }
	return costs{
		idle: aboveOff(h.Frequency(1).Curve[0]),
		boot: aboveOff(h.Boot.Watts).For(h.Boot.Duration), stop: aboveOff(h.Stop.Watts).For(h.Stop.Duration),
		bootTime: h.Boot.Duration.Duration(), horizon: max((1.5 * h.Boot.Duration).Duration(), time.Minute),
	}
}

// segment is a run of spare nodes that are forecast together. Spare nodes are ranked from 1 in the
// order in which jobs would take them, and a segment holds the ranks above From, up to To.
type segment struct {
	From  int   `json:"from"`
	To    int   `json:"to"`
	Signs signs `json:"signs"`
	// Within the horizon, jobs are expected to take the share Need of its nodes. If it is off,
	// those whose last node is in it are expected to wait for Waits boots in all.
	Need  float64 `json:"need"`
	Waits float64 `json:"waits"`
}

func (s *segment) size() int { return s.To - s.From }

// among returns how many of its nodes are among the first ranks.
func (s *segment) among(ranks int) int { return min(max(ranks-s.From, 0), s.size()) }

// outlook is what spare nodes are expected to cost over the horizon.
type outlook struct {
	joules knowledge.Joules
	// penalty is the price of waits and wear.
	penalty knowledge.Joules
}

func (o outlook) cost() knowledge.Joules { return o.joules + o.penalty }

// outlook prices a segment, if the number of spare nodes that are awake changes now.
// A node that is needed is so half way through the horizon, on average.
func (s *segment) outlook(c costs, p prices, before, after int) outlook {
	kept := s.among(min(before, after))
	woken, stopped, off := s.among(after)-kept, s.among(before)-kept, s.size()-s.among(after)
	idleSeconds := float64(kept)*c.horizon.Seconds()*(1-s.Need/2) + float64(woken)*c.horizon.Seconds()*(1-s.Need)/2
	boots := knowledge.Joules(float64(woken) + float64(off)*s.Need)
	waits := 0.0
	if s.To > after {
		waits = s.Waits
	} else if s.To > before { // jobs that come during the boot still wait
		waits = s.Waits * float64(c.bootTime) / float64(c.horizon)
	}
	return outlook{
		joules:  c.idle.For(knowledge.Seconds(idleSeconds)) + boots*c.boot + knowledge.Joules(stopped)*c.stop,
		penalty: boots*p.wear + knowledge.Joules(waits)*p.wait,
	}
}
