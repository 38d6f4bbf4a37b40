package meterfit

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// mostUnsaved bounds the readings that a restart can lose. It is about four hours' worth.
const mostUnsaved = 500

// Resume returns a fit that goes on from a checkpoint. It starts afresh if it is then given another model.
func Resume(checkpoint *knowledge.Calibration) Fit {
	return Fit{learnt: *checkpoint, checkpoint: checkpoint}
}

// Checkpoint returns what to keep for [Resume], or nil if nothing has been learnt. Each new one costs a record
// in the log, so it stays the same until a correction changes or many more readings have come.
func (f *Fit) Checkpoint() *knowledge.Calibration {
	var last knowledge.Calibration
	if f.checkpoint != nil {
		last = *f.checkpoint
	}
	now := f.learnt
	corrected := now.Level != last.Level || now.Slope != last.Slope || now.Off != last.Off
	restarted := f.checkpoint != nil && now.Model != last.Model
	grown := float64(f.unsaved) >= min(max(last.Weight+last.OffWeight, minReadings), mostUnsaved)
	if corrected || restarted || grown {
		f.checkpoint = new(now)
		f.unsaved = 0
	}
	return f.checkpoint
}

// setBase takes the model before correction. Readings that were compared with another model are dropped.
func (f *Fit) setBase(model *knowledge.Hardware) {
	sameStep := func(a, b knowledge.Frequency) bool { return a.Speed == b.Speed && slices.Equal(a.Curve, b.Curve) }
	if f.base != nil && f.base.OffWatts == model.OffWatts &&
		slices.EqualFunc(f.base.Frequencies, model.Frequencies, sameStep) {
		return
	}
	f.base = new(*model)
	if digest := digestOf(model); digest != f.learnt.Model {
		f.learnt = knowledge.Calibration{Model: digest}
		f.unsaved = 0
	}
}

// digestOf is stored in the log, so a change to it would lose every calibration.
func digestOf(model *knowledge.Hardware) string {
	sum := fnv.New64a()
	fmt.Fprintf(sum, "%g", float64(model.OffWatts))
	for _, step := range model.Frequencies {
		fmt.Fprintf(sum, ";%g:%g", step.Speed, []knowledge.Watts(step.Curve))
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}
