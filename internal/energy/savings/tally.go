package savings

import (
	"encoding/json"
	"math"
	"strconv"
)

// tally is what a group of hosts saved and cost over some time. Every field can be added up.
type tally struct {
	HostHours float64
	// Sleep is the kWh that the hosts saved while they were off. Measured is the part of it that meters
	// read, and Guessed the part that rests on assumed watts.
	Sleep, Measured, Guessed float64
	// Switching is the kWh that their stops and boots took beyond idling.
	Switching float64
	// Money and CO2, in kilograms, cover PricedHours and CarbonHours of the host-hours.
	Money, PricedHours float64
	CO2, CarbonHours   float64
	// Boots and Moves are whole numbers.
	Boots, Moves float64
	// Waiting is in seconds, over all jobs and tasks.
	Waiting float64
}

// fields lists them in the order in which they are stored. A new one goes last.
func (t *tally) fields() [12]*float64 {
	return [...]*float64{
		&t.HostHours, &t.Sleep, &t.Measured, &t.Guessed, &t.Switching,
		&t.Money, &t.PricedHours, &t.CO2, &t.CarbonHours,
		&t.Boots, &t.Moves, &t.Waiting,
	}
}

func (t *tally) kWh() float64 { return t.Sleep - t.Switching }

func (t *tally) add(other tally) {
	theirs := other.fields()
	for i, field := range t.fields() {
		*field += *theirs[i]
	}
}

// between returns the part from one share of the tally's time to another, as if it had grown evenly.
// The counts stay whole, and those of adjoining parts add up.
func (t *tally) between(from, to float64) tally {
	part := *t
	for _, field := range part.fields() {
		*field *= to - from
	}
	part.Boots = math.Round(t.Boots*to) - math.Round(t.Boots*from)
	part.Moves = math.Round(t.Moves*to) - math.Round(t.Moves*from)
	return part
}

// shorten drops the digits that say nothing, which halves the size of the ledger's file.
func (t *tally) shorten() {
	const digits = 8
	for _, field := range t.fields() {
		*field, _ = strconv.ParseFloat(strconv.FormatFloat(*field, 'g', digits, 64), 64) // it is a number
	}
}

// MarshalJSON writes a list of the fields, since their names would take most of a ledger's file.
func (t *tally) MarshalJSON() ([]byte, error) { return json.Marshal(t.fields()) }

// UnmarshalJSON leaves at zero the fields that an earlier release did not have.
func (t *tally) UnmarshalJSON(text []byte) error {
	var values []float64
	if err := json.Unmarshal(text, &values); err != nil {
		return err
	}
	for i, field := range t.fields() {
		if i < len(values) {
			*field = values[i]
		}
	}
	return nil
}
