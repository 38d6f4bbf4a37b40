package knowledge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	k "github.com/mapek-project/mapek/knowledge"
)

// rack has the like hosts a, b and c and a larger one, big, which are all off and are said to boot in 240 s
// and to stop in 30 s. It passes its view through a snapshot before each record.
type rack struct{ mover }

func newRack(t require.TestingT) *rack {
	r := &rack{mover{t: t, view: k.NewView(), now: monday}}
	for name, cores := range map[string]int{"a": 8, "b": 8, "c": 8, "big": 64} {
		r.say(0, k.HostFact{Name: name, State: k.HostOff, Hardware: statedHardware(cores)})
	}
	return r
}

func statedHardware(cores int) *k.Hardware {
	return &k.Hardware{
		Cores: cores, CoreMIPS: 1000, Frequencies: []k.Frequency{{Speed: 1, Curve: k.Curve{100, 200}}},
		Boot: k.Transition{Duration: 240, Watts: 150}, Stop: k.Transition{Duration: 30, Watts: 100},
	}
}

// say goes through an event, as a sensor does.
func (r *rack) say(after k.Seconds, fact k.HostFact) {
	facts := new(k.Facts)
	_, err := facts.Add(fact.Event(r.now))
	require.NoError(r.t, err)
	r.apply(after, facts)
}

func (r *rack) step(after k.Seconds, do, host string, state k.State, attempt int) {
	r.apply(after, &k.Action{Header: k.Header{Name: do, Subject: host, State: state}, Attempt: attempt})
}

// cycle boots a host and stops it again.
func (r *rack) cycle(host string, boot, stop k.Seconds) {
	r.step(0, k.DoPowerOn, host, k.Started, 1)
	r.say(0, k.HostFact{Name: host, State: k.HostBooting})
	r.say(boot, k.HostFact{Name: host, State: k.HostOn})
	r.step(0, k.DoPowerOn, host, k.Done, 1)
	r.step(600, k.DoPowerOff, host, k.Started, 1)
	r.say(stop, k.HostFact{Name: host, State: k.HostOff})
	r.step(0, k.DoPowerOff, host, k.Done, 1)
}

func (r *rack) bootTimes() (times []k.Seconds) {
	for _, name := range []string{"a", "b", "c", "big"} {
		times = append(times, r.view.Host(name).Hardware.Boot.Duration)
	}
	return times
}

func TestTwoBootsCorrectAHostAndTwoHostsTheirLike(t *testing.T) {
	r := newRack(t)
	r.cycle("a", 90, 60)
	assert.Equal(t, []k.Seconds{240, 240, 240, 240}, r.bootTimes(), "one boot may be odd")
	r.cycle("a", 94, 62)
	assert.Equal(t, []k.Seconds{94, 240, 240, 240}, r.bootTimes(), "one host may be odd")
	r.cycle("b", 92, 61)
	assert.Equal(t, []k.Seconds{94, 94, 94, 240}, r.bootTimes())

	a := r.view.Host("a")
	assert.Equal(t, k.Timing{Stated: 240, Expected: 94, Seen: []k.Seconds{90, 94}}, r.view.BootTiming(a))
	assert.Equal(t, k.Transition{Duration: 60, Watts: 100}, a.Hardware.Stop)
	assert.Equal(t, 201*time.Second, a.BootAllowance())

	r.cycle("c", 500, 30)
	r.cycle("c", 500, 30)
	assert.Equal(t, []k.Seconds{94, 94, 500, 240}, r.bootTimes(), "a host's own times go before those of its like")
}

func TestASensorThatRepeatsTheStatedTimesUndoesNothing(t *testing.T) {
	r := newRack(t)
	r.cycle("a", 90, 30)
	r.cycle("b", 90, 30)
	changes := r.view.Changes()
	r.say(0, k.HostFact{Name: "c", Hardware: statedHardware(8)})
	assert.Equal(t, changes, r.view.Changes())
	r.say(0, k.HostFact{Name: "b", State: k.HostRemoved})
	r.say(0, k.HostFact{Name: "b", State: k.HostOn, Hardware: statedHardware(8)})
	assert.Equal(t, []k.Seconds{90, 90, 90, 240}, r.bootTimes())
	assert.Empty(t, r.view.BootTiming(r.view.Host("b")).Seen)
}

func TestOnlyABootWithAKnownStartAndEndIsTimed(t *testing.T) {
	on := k.HostFact{Name: "a", State: k.HostOn}
	for name, story := range map[string]struct {
		between func(*rack)
		end     k.HostFact
		seen    []k.Seconds
	}{
		"plain":         {func(*rack) {}, on, []k.Seconds{100}},
		"timed out":     {func(r *rack) { r.step(780, k.DoPowerOn, "a", k.Failed, 1) }, on, []k.Seconds{880}},
		"mended later":  {func(r *rack) { r.step(7200, k.DoPowerOn, "a", k.Failed, 1) }, on, nil},
		"call failed":   {func(r *rack) { r.step(2, k.DoPowerOn, "a", k.Failed, 1) }, on, nil},
		"retried":       {func(r *rack) { r.step(20, k.DoPowerOn, "a", k.Started, 2) }, on, nil},
		"not confirmed": {func(r *rack) { r.step(1, k.DoPowerOn, "a", k.Done, 1) }, on, nil},
		"loop was down": {func(r *rack) { r.apply(600, &k.Tick{Gap: 600}) }, on, nil},
		"only power":    {func(*rack) {}, k.HostFact{Name: "a", State: k.HostOn, PowerOnly: true}, nil},
	} {
		r := newRack(t)
		r.step(0, k.DoPowerOn, "a", k.Started, 1)
		story.between(r)
		r.say(100, story.end)
		assert.Equal(t, story.seen, r.view.BootTiming(r.view.Host("a")).Seen, name)
	}
}

func TestABootThatNobodyStatedCostsIdlePower(t *testing.T) {
	r := newRack(t)
	unstated := statedHardware(8)
	unstated.Boot = k.Transition{}
	r.say(0, k.HostFact{Name: "a", Hardware: unstated})
	r.cycle("a", 90, 30)
	r.cycle("a", 90, 30)
	assert.Equal(t, k.Transition{Duration: 90, Watts: 100}, r.view.Host("a").Hardware.Boot)
}

func TestOneOddBootNeverReachesAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRack(t)
		usual := k.Seconds(rapid.IntRange(10, 900).Draw(t, "usual"))
		hosts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 8).Draw(t, "hosts")
		odd := rapid.IntRange(0, len(hosts)-1).Draw(t, "odd")
		for i, host := range hosts {
			took := usual
			if i == odd {
				took = rapid.SampledFrom([]k.Seconds{1, 3000}).Draw(t, "took")
			}
			r.cycle(host, took, 30)
			for _, expected := range r.bootTimes() {
				require.True(t, slices.Contains([]k.Seconds{240, usual}, expected), "%v", r.bootTimes())
			}
		}
	})
}

func TestACalibrationThatNoReadingsCouldGiveIsRefused(t *testing.T) {
	for _, wrong := range []k.Calibration{{Weight: -1}, {XY: -1e300}, {Slope: 1e300}} {
		_, err := new(k.Facts).Add(k.HostFact{Name: "h", Calibration: &wrong}.Event(monday))
		require.ErrorContains(t, err, "data.calibration")
	}
}
