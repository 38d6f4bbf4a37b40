package knowledge

import (
	"math"
	"slices"
	"time"
)

const (
	// timesKept bounds the times behind one host's estimate, and likeHostsKept the hosts behind that of a kind.
	timesKept, likeHostsKept = 5, 9
	// leastTimes is the fewest times of which a median ignores one outlier.
	leastTimes = 3
	// A time is corrected only if it is off by both timeTolerance, as a share, and leastCorrection. Sensors
	// report every few seconds, and each correction has the planner describe the host again.
	timeTolerance           = 0.1
	leastCorrection Seconds = 5
	// longestTimed is beyond any real boot. A host that comes up later was helped by a person.
	longestTimed = time.Hour
)

// Timing is how long a host takes to boot, or to stop.
type Timing struct {
	// Stated is what its sensor or the config gave, and Expected what the loop now reckons with.
	Stated   Seconds `json:"stated_s"`
	Expected Seconds `json:"expected_s"`
	// Seen are its own latest times, oldest first. Without them, Expected may come from hosts like it.
	Seen []Seconds `json:"seen_s,omitempty"`
}

// BootTiming returns how long a host takes from a power_on to the report that it is on.
func (v *View) BootTiming(host *Host) Timing { return v.bootTimer().timing(host) }

// StopTiming returns how long a host takes from a power_off to the report that it is off.
func (v *View) StopTiming(host *Host) Timing { return v.stopTimer().timing(host) }

// transitionTimes is what the view keeps of the loop's own boots, or of its stops. The maps are by host.
type transitionTimes struct {
	// Begun holds those under way.
	Begun map[string]time.Time `json:"begun,omitempty"`
	Seen  map[string][]Seconds `json:"seen,omitempty"`
	// Stated holds what a sensor gave, for each host whose hardware has been corrected.
	Stated map[string]Transition `json:"stated,omitempty"`
	Kinds  []kindTimes           `json:"kinds,omitempty"`
}

// IsZero takes empty maps for none, so that a view has the same snapshot before and after it is restored.
func (t transitionTimes) IsZero() bool {
	return len(t.Begun)+len(t.Seen)+len(t.Stated)+len(t.Kinds) == 0
}

// hostKind is what like hosts have in common. Memory is rounded, since they report slightly different amounts.
type hostKind struct {
	Cores     int     `json:"cores"`
	Gigabytes int     `json:"memory_gb"`
	Stated    Seconds `json:"stated_s"`
}

// kindTimes speaks for the hosts of a kind that have too few times of their own.
type kindTimes struct {
	Kind hostKind `json:"kind"`
	// Latest has one time for each host, so that one slow host cannot outvote the others.
	Latest []hostTime `json:"latest"`
	Usual  Seconds    `json:"usual_s"`
}

type hostTime struct {
	Host string  `json:"host"`
	Took Seconds `json:"seconds"`
}

// transitionTimer times one of the two transitions, and corrects hardware by what it finds.
type transitionTimer struct {
	*transitionTimes
	from, to HostState
	// partOf returns the transition within some hardware.
	partOf func(*Hardware) *Transition
}

func (v *View) bootTimer() transitionTimer {
	return transitionTimer{&v.control.Boots, HostOff, HostOn, func(h *Hardware) *Transition { return &h.Boot }}
}

func (v *View) stopTimer() transitionTimer {
	return transitionTimer{&v.control.Stops, HostOn, HostOff, func(h *Hardware) *Transition { return &h.Stop }}
}

func (v *View) transitionTimers() [2]transitionTimer {
	return [...]transitionTimer{v.bootTimer(), v.stopTimer()}
}

// startTiming follows an action on a host. Only a sensor's report ends a timing with a result, since an
// effector may answer as soon as it has sent its command.
func (v *View) startTiming(action *Action, effect Effect, now time.Time) {
	if effect != EffectHostOn && effect != EffectHostOff || action.Attempt == 0 || action.State == Waiting {
		return
	}
	host := v.Host(action.Subject)
	timer, opposite := v.bootTimer(), v.stopTimer()
	if effect == EffectHostOff {
		timer, opposite = opposite, timer
	}
	delete(opposite.Begun, host.Name)
	switch {
	case action.State == Started && action.Attempt == 1 && host.State == timer.from:
		put(&timer.Begun, host.Name, now)
	case action.State == Failed && effect == EffectHostOn && now.Sub(timer.Begun[host.Name]) >= host.BootAllowance():
		// The boot has outlasted its timeout. If the host comes up after all, that timeout was too short.
	default:
		// After a second attempt, nobody knows which of the two the host has obeyed.
		delete(timer.Begun, host.Name)
	}
}

// abandonTimings drops those under way after a gap in the log, in which their ends may have gone unreported.
func (v *View) abandonTimings(tick *Tick) {
	if tick.Gap > 0 {
		v.control.Boots.Begun = nil
		v.control.Stops.Begun = nil
	}
}

// endTiming follows a sensor's report of a host, once that has been applied.
func (v *View) endTiming(fact HostFact, now time.Time) {
	for _, timer := range v.transitionTimers() {
		began, underWay := timer.Begun[fact.Name]
		if !underWay || fact.State != timer.to {
			continue
		}
		delete(timer.Begun, fact.Name)
		host, took := v.Host(fact.Name), now.Sub(began)
		stillBooting := fact.PowerOnly && fact.State == HostOn
		if host.Hardware != nil && took > 0 && took <= longestTimed && !stillBooting {
			v.learnTime(timer, host, Seconds(max(math.Round(took.Seconds()), 1)))
		}
	}
}

// learnTime keeps a time, and revises the host and, if their usual time has changed, the hosts like it.
func (v *View) learnTime(timer transitionTimer, host *Host, took Seconds) {
	put(&timer.Seen, host.Name, withLatest(timer.Seen[host.Name], took, timesKept))
	kind := kindOf(host.Hardware, timer.stated(host))
	revised := []*Host{host}
	if timer.addToKind(kind, hostTime{host.Name, took}) {
		isLike := func(h *Host) bool { return h.Hardware != nil && kindOf(h.Hardware, timer.stated(h)) == kind }
		revised = slices.Collect(where(v.Hosts(), isLike))
	}
	for _, each := range revised {
		corrected := timer.correct(each.Name, each.Hardware, timer.stated(each), each.Hardware)
		if corrected != each.Hardware {
			v.editHost(each.Name, func(h *Host) { h.Hardware = corrected })
		}
	}
}

// withLearntTimes returns a report in which the hardware, if it has any, takes the times that were seen.
func (v *View) withLearntTimes(fact HostFact) HostFact {
	if fact.Hardware == nil {
		return fact
	}
	var before *Hardware
	if host := v.Host(fact.Name); host != nil {
		before = host.Hardware
	}
	for _, timer := range v.transitionTimers() {
		fact.Hardware = timer.correct(fact.Name, fact.Hardware, *timer.partOf(fact.Hardware), before)
	}
	return fact
}

// withStatedTimes returns a host's hardware with the times that its sensor gave.
func (v *View) withStatedTimes(host *Host) *Hardware {
	if host.Hardware == nil {
		return nil
	}
	stated := *host.Hardware
	stated.Boot = v.bootTimer().stated(host)
	stated.Stop = v.stopTimer().stated(host)
	return &stated
}

// forgetTimes drops what is kept of a host that has left.
func (v *View) forgetTimes(host string) {
	for _, timer := range v.transitionTimers() {
		delete(timer.Begun, host)
		delete(timer.Seen, host)
		delete(timer.Stated, host)
	}
}

func (t transitionTimer) timing(host *Host) Timing {
	if host.Hardware == nil {
		return Timing{}
	}
	return Timing{Stated: t.stated(host).Duration, Expected: t.partOf(host.Hardware).Duration, Seen: t.Seen[host.Name]}
}

func (t transitionTimer) stated(host *Host) Transition {
	if stated, corrected := t.Stated[host.Name]; corrected {
		return stated
	}
	return *t.partOf(host.Hardware)
}

// correct returns the hardware, or a copy with the time to expect. It notes what was stated if that is
// another. before is the hardware that the host has had until now, or nil.
func (t transitionTimer) correct(host string, hardware *Hardware, stated Transition, before *Hardware) *Hardware {
	_, wasCorrected := t.Stated[host]
	delete(t.Stated, host)
	wanted := stated
	if expected := t.expected(host, kindOf(hardware, stated)); differs(expected, stated.Duration) {
		put(&t.Stated, host, stated)
		wanted.Duration = expected
		if wasCorrected && !differs(expected, t.partOf(before).Duration) {
			wanted.Duration = t.partOf(before).Duration
		}
		if stated == (Transition{}) && len(hardware.Frequencies) > 0 {
			wanted.Watts = hardware.Frequency(1).Curve.At(0) // or else the time would seem to cost nothing
		}
	}
	if wanted == *t.partOf(hardware) {
		return hardware
	}
	revised := *hardware
	*t.partOf(&revised) = wanted
	return &revised
}

// expected returns the median of a host's own times. While those are too few, its kind's usual time makes
// up the number.
func (t transitionTimer) expected(host string, kind hostKind) Seconds {
	usual := kind.Stated
	if like := t.timesOf(kind); like != nil {
		usual = like.Usual
	}
	return medianTime(t.Seen[host], usual)
}

// timesOf returns nil for a kind of which no host has been timed.
func (t transitionTimer) timesOf(kind hostKind) *kindTimes {
	for i := range t.Kinds {
		if t.Kinds[i].Kind == kind {
			return &t.Kinds[i]
		}
	}
	return nil
}

// addToKind keeps a host's latest time, and reports whether that has changed the usual time of its kind.
func (t transitionTimer) addToKind(kind hostKind, latest hostTime) bool {
	if t.timesOf(kind) == nil {
		t.Kinds = append(t.Kinds, kindTimes{Kind: kind, Usual: kind.Stated})
	}
	like := t.timesOf(kind)
	others := slices.DeleteFunc(like.Latest, func(past hostTime) bool { return past.Host == latest.Host })
	like.Latest = withLatest(others, latest, likeHostsKept)
	times := make([]Seconds, len(like.Latest))
	for i, past := range like.Latest {
		times[i] = past.Took
	}
	median := medianTime(times, kind.Stated)
	if !differs(median, like.Usual) {
		return false
	}
	like.Usual = median
	return true
}

func kindOf(hardware *Hardware, stated Transition) hostKind {
	gigabytes := math.Round(float64(hardware.Memory) / 1024)
	return hostKind{Cores: hardware.Cores, Gigabytes: int(gigabytes), Stated: stated.Duration}
}

// medianTime fills times up to [leastTimes] with a guess. Of two in the middle it takes the longer, since
// timeouts rest on it.
func medianTime(times []Seconds, guess Seconds) Seconds {
	times = slices.Clone(times)
	for len(times) < leastTimes {
		times = append(times, guess)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func differs(seen, assumed Seconds) bool {
	return max(seen-assumed, assumed-seen) > max(timeTolerance*assumed, leastCorrection)
}

// withLatest returns a copy of a list that ends with one more item, less the oldest beyond a length.
func withLatest[T any](list []T, latest T, most int) []T {
	return append(slices.Clone(list[max(len(list)+1-most, 0):]), latest)
}
