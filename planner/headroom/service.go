package headroom

import (
	"math"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// aim is the part of the allowed share that the strategy means to use. The rest absorbs bad luck.
	aim = 0.93
	// steering is how strongly an hour's allowance, saved or overspent, changes the risk taken,
	// and urgency how much more strongly as a debt grows.
	steering, urgency = 0.2, 0.06
	// Hours of allowance that can be saved up, and owed.
	maxCredit, maxDebt = 4, 8
)

// longestSample bounds the time that one load sample is taken to cover.
const longestSample = 15 * time.Minute

// service compares the unmet demand that sensors report with what was allowed. Whatever the
// forecasts get wrong shows here, and is corrected through the price of unmet demand.
type service struct {
	Sampled map[string]time.Time `json:"sampled"`
	// Wanted and Unmet are in millions of instructions, since Settled.
	Wanted  float64   `json:"wanted"`
	Unmet   float64   `json:"unmet"`
	Settled time.Time `json:"settled"`
	// Credit is the allowance not yet used, in hours.
	Credit float64 `json:"credit"`
}

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, view *knowledge.View) {
	switch body := record.Body.(type) {
	case *knowledge.Outcome:
		s.Rejected.learn(body, view, record.Time)
	case *knowledge.Facts:
		for _, host := range body.Hosts {
			if host.State == knowledge.HostRemoved {
				delete(s.Service.Sampled, host.Name)
			}
		}
		for _, load := range body.Loads {
			if host := view.Host(load.Host); host != nil && host.Hardware != nil {
				s.Service.measure(host, load.Percent/100, record.Time)
			}
		}
	}
}

func (s *service) measure(host *knowledge.Host, load float64, now time.Time) {
	if s.Sampled == nil {
		s.Sampled = map[string]time.Time{}
		s.Settled = host.Since
	}
	covered := min(now.Sub(s.Sampled[host.Name]), now.Sub(host.Since), longestSample)
	s.Sampled[host.Name] = now
	work := float64(host.Hardware.Capacity(1)) * covered.Seconds()
	speed := host.Speed
	if host.Hardware.ReachesFullSpeed() {
		speed = 1
	}
	s.Wanted += load * work
	s.Unmet += max(load-speed, 0) * work
}

// riskFactor returns by how much to multiply the risk that would just meet an allowed share on paper.
// hidden gives the share of demand that is now going unmet in ways that a host's load does not show.
func (s *service) riskFactor(allowed float64, hidden func() float64, now time.Time) float64 {
	if s.Wanted > 0 {
		used := (s.Unmet/s.Wanted + hidden()) / (aim * allowed)
		s.Credit = min(max(s.Credit+(1-used)*now.Sub(s.Settled).Hours(), -maxDebt), maxCredit)
		s.Wanted, s.Unmet, s.Settled = 0, 0, now
	}
	// Debt weighs ever more, so that it stays small even where the forecasts are far out.
	debt := max(-s.Credit, 0)
	return math.Exp(steering*s.Credit - urgency*debt*debt)
}
