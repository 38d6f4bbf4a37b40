package oar

import "math"

// upto is a resource's available_upto: the time until which OAR may count on waking it.
//
// A resource has no field for a reason, so this one also carries the loop's mark. A value that
// stands for "for ever" is lowered by a number of thousands, which gives the phase. That leaves it
// in January 2038, and the site's own value can be read back from it.
type upto int64

const (
	// neverHalt is OAR's default, and keeps OAR's own energy saving off a node.
	neverHalt upto = math.MaxInt32
	phaseStep upto = 1000
	// foreverValues counts those, from neverHalt down, that a site may use to rank its nodes.
	foreverValues upto = 100
)

// phase says which parts of a node's state are the loop's doing.
type phase int

const (
	unmarked phase = iota
	closed         // the drain
	stopping       // the drain, and Absent
	asleep         // Absent
)

func (p phase) ownsDrain() bool   { return p == closed || p == stopping }
func (p phase) ownsAbsence() bool { return p == stopping || p == asleep }

// markable is false for a value by which the site forbids or limits waking.
func (u upto) markable() bool {
	below := neverHalt - u
	return below >= 0 && below/phaseStep <= upto(asleep) && below%phaseStep < foreverValues
}

func (u upto) phase() phase {
	if !u.markable() {
		return unmarked
	}
	return phase((neverHalt - u) / phaseStep)
}

// in returns the value for another phase. That for unmarked is the site's own.
func (u upto) in(p phase) upto { return u + upto(u.phase()-p)*phaseStep }
