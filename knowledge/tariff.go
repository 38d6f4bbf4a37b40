package knowledge

import (
	"errors"
	"slices"
	"time"
)

// Tariff is what electricity costs, in periods by rising time. Each lasts until the next, the
// first also covers all time before it, and the last all time after.
type Tariff []Period

// Period is the price and the carbon of a kilowatt-hour from some time on.
type Period struct {
	From time.Time `json:"from"`
	// Price is in the user's currency, and may be negative.
	Price float64 `json:"price,omitempty"`
	// Carbon is in grams of CO2.
	Carbon float64 `json:"carbon,omitempty"`
}

// Mean returns the mean price and carbon over a span, or those at its start if it is empty.
func (t Tariff) Mean(from, to time.Time) (mean Period) {
	if len(t) == 0 {
		return mean
	}
	i, exact := slices.BinarySearchFunc(t, from, func(p Period, at time.Time) int { return p.From.Compare(at) })
	if !exact {
		i = max(i-1, 0)
	}
	if !to.After(from) {
		return t[i]
	}
	for at := from; at.Before(to); i++ {
		end := to
		if i+1 < len(t) && t[i+1].From.Before(to) {
			end = t[i+1].From
		}
		share := float64(end.Sub(at)) / float64(to.Sub(from))
		mean.Price, mean.Carbon, at = mean.Price+share*t[i].Price, mean.Carbon+share*t[i].Carbon, end
	}
	mean.From = from
	return mean
}

// Event returns the event by which a sensor reports the tariff, as far ahead as it is known.
func (t Tariff) Event(at time.Time) Event {
	return Event{Type: EventTariff, Subject: "grid", Time: at, Data: Data{{"periods", nested(t)}}}
}

func (r *fieldReader) tariff() Tariff {
	r.require("periods")
	t := decoded[Tariff](r, "periods")
	if len(t) == 0 || !slices.IsSortedFunc(t, func(a, b Period) int { return a.From.Compare(b.From) }) {
		r.fail("periods", errors.New("must list at least one period, by rising time"))
	}
	return t
}

// Tariff returns the last one reported, or nil.
func (v *View) Tariff() Tariff { return v.tariff }
