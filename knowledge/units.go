package knowledge

import (
	"math"
	"time"
)

type (
	// MIPS is computing power, in millions of instructions a second.
	MIPS float64
	// Megabytes is memory. It is whole, so that reservations add up exactly.
	Megabytes int64
	// Watts is electrical power.
	Watts float64
	// Joules is energy.
	Joules float64
	// Seconds is a length of time as files and JSON give it.
	Seconds float64
)

// StandardCoreMIPS is the power of a core whose speed nothing states, such as one of a discovered node.
// It makes one MIPS a millicore.
const StandardCoreMIPS MIPS = 1000

// For returns the energy of drawing this power for a while.
func (w Watts) For(s Seconds) Joules { return Joules(float64(w) * float64(s)) }

// KWh returns the energy in kilowatt-hours.
func (j Joules) KWh() float64 { return float64(j) / 3.6e6 }

// Duration returns the time to the nearest nanosecond.
func (s Seconds) Duration() time.Duration { return time.Duration(math.Round(float64(s) * 1e9)) }

// SecondsOf converts a duration.
func SecondsOf(d time.Duration) Seconds { return Seconds(d.Seconds()) }
