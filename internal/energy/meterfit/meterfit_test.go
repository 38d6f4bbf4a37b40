package meterfit

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func assumed() knowledge.Hardware {
	return knowledge.Hardware{Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{76, 180}}}}
}

// fitted corrects the assumed model by noisy readings.
func fitted(seed uint64, read func(load float64, noise knowledge.Watts) Reading) knowledge.Hardware {
	chance, fit, model := rand.New(rand.NewPCG(seed, 0)), new(Fit), assumed()
	for range 500 {
		model = assumed()
		fit.Correct(&model)
		load := chance.Float64()
		fit.Learn(knowledge.HostFact{State: knowledge.HostOn}, read(load, knowledge.Watts(5*chance.NormFloat64())), 100*load, true)
	}
	return model
}

func TestAMeterGivesTheWholeCurveAndRAPLOnlyItsSlope(t *testing.T) {
	for seed := range uint64(20) {
		whole := fitted(seed, func(load float64, noise knowledge.Watts) Reading {
			return Reading{Watts: knowledge.Watts(140+260*load) + noise}
		})
		assert.InEpsilonSlice(t, []float64{140, 400}, []float64{float64(whole.Frequencies[0].Curve[0]), float64(whole.Frequencies[0].Curve[1])}, 0.05)

		part := fitted(seed, func(load float64, noise knowledge.Watts) Reading {
			return Reading{PartWatts: knowledge.Watts(30+200*load) + noise}
		})
		assert.InEpsilonSlice(t, []float64{76, 276}, []float64{float64(part.Frequencies[0].Curve[0]), float64(part.Frequencies[0].Curve[1])}, 0.05)
	}
}

// meter has a fit read a host that draws 140 to 400 W when on and 6 W when off, and keeps its checkpoints.
type meter struct {
	fit         Fit
	chance      *rand.Rand
	checkpoints []*knowledge.Calibration
}

func (m *meter) model(base knowledge.Hardware) knowledge.Hardware {
	m.fit.Correct(&base)
	if checkpoint := m.fit.Checkpoint(); checkpoint != nil && !slices.Contains(m.checkpoints, checkpoint) {
		m.checkpoints = append(m.checkpoints, checkpoint)
	}
	return base
}

func (m *meter) read(times int) {
	for range times {
		m.model(assumed())
		load := m.chance.Float64()
		state, watts := knowledge.HostOn, 140+260*load+5*m.chance.NormFloat64()
		if load < 0.2 {
			state, watts = knowledge.HostOff, 6
		}
		reading := Reading{Power: state, Watts: knowledge.Watts(watts)}
		m.fit.Learn(knowledge.HostFact{State: state}, reading, 100*load, true)
	}
}

// restart goes on from the last checkpoint, by way of the event that carries it.
func (m *meter) restart(t *testing.T) {
	t.Helper()
	facts := new(knowledge.Facts)
	_, err := facts.Add(knowledge.HostFact{Name: "h", Calibration: m.fit.Checkpoint()}.Event(time.Time{}))
	require.NoError(t, err)
	m.fit = Resume(facts.Hosts[0].Calibration)
}

func TestARestartKeepsTheModelAndHalfOfTheReadingsAtLeast(t *testing.T) {
	for seed := range uint64(50) {
		m := &meter{chance: rand.New(rand.NewPCG(seed, 0))}
		readings := 30 + m.chance.IntN(2000)
		m.read(readings)
		before, learnt := m.model(assumed()), m.fit.learnt
		require.NotEqual(t, assumed(), before)
		m.restart(t)
		require.Equal(t, before, m.model(assumed()), "seed %d", seed)
		require.Greater(t, m.fit.learnt.Weight+m.fit.learnt.OffWeight, 0.49*(learnt.Weight+learnt.OffWeight))
	}
}

func TestCheckpointsAreFew(t *testing.T) {
	const readingsADay = 2880
	m := &meter{chance: rand.New(rand.NewPCG(1, 0))}
	m.read(readingsADay)
	firstDay := len(m.checkpoints)
	m.read(readingsADay)
	assert.Less(t, firstDay, 20)
	assert.InDelta(t, readingsADay/mostUnsaved, len(m.checkpoints)-firstDay, 1)
}

func TestAnotherModelInTheConfigStartsTheCalibrationAgain(t *testing.T) {
	m := &meter{chance: rand.New(rand.NewPCG(1, 0))}
	m.read(100)
	m.restart(t)
	given := knowledge.Hardware{Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{50, 500}}}}
	assert.Equal(t, given, m.model(given))
	assert.False(t, Corrects(m.fit.Checkpoint()), "the log must not go on calling it measured")
}
