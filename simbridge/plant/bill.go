package plant

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// tariffHorizon is how far past the end of the run the tariff is reported, so that a planner
// that looks ahead does not see prices go flat.
const tariffHorizon = 24 * time.Hour

// bill prices energy exactly, by reading every host's meter whenever the tariff changes.
type bill struct {
	tariff knowledge.Tariff
	period knowledge.Period
	// cost and grams are those of the energy up to the last reading.
	reading     knowledge.Joules
	cost, grams float64
}

func (b *bill) at(reading knowledge.Joules) (cost, grams float64) {
	kwh := (reading - b.reading).KWh()
	return b.cost + kwh*b.period.Price, b.grams + kwh*b.period.Carbon
}

func (p *Plant) openBill(tariff knowledge.Tariff) {
	if len(tariff) == 0 {
		return
	}
	horizon := p.End().Add(tariffHorizon)
	if beyond := slices.IndexFunc(tariff, func(period knowledge.Period) bool { return period.From.After(horizon) }); beyond >= 0 {
		tariff = tariff[:max(beyond, 1)]
	}
	p.bill, p.reports.tariff = bill{tariff: tariff, period: tariff[0]}, tariff
	for _, period := range tariff[1:] {
		p.at(period.From.Sub(start), func() {
			b, reading := &p.bill, p.energy()
			b.cost, b.grams = b.at(reading)
			b.reading, b.period = reading, period
		})
	}
}
