package monitor

import (
	"math/bits"
	"time"
)

// rememberedSeries is for how many series of an event type the stamps are sure to be kept, beside
// those of the hosts and tasks in the knowledge base.
const rememberedSeries = 50_000

// fieldSet has a bit for each declared field of an event type. Fields past the 64th share the last.
type fieldSet uint64

func (f fieldSet) with(index int) fieldSet { return f | 1<<min(index, 63) }

// stamps remembers, for each series, the sensor's time of the newest report of each field, in Unix
// nanoseconds. With it the monitor can tell a report that was delayed on its way from news.
//
// Names that have gone are forgotten in generations: when the newer is full, the older is dropped.
type stamps struct {
	Newer map[string][]int64 `json:"newer,omitempty"`
	Older map[string][]int64 `json:"older,omitempty"`
	// Carried is how many series the newer generation began with.
	Carried int `json:"carried,omitempty"`
}

// note takes a report of some fields, and returns those of which a newer report has been heard.
func (s *stamps) note(series string, fields fieldSet, at time.Time) (outdated fieldSet) {
	newest, current := s.Newer[series]
	if !current {
		newest = s.takeOlder(series)
	}
	if missing := bits.Len64(uint64(fields)) - len(newest); missing > 0 || !current {
		newest = append(newest, make([]int64, max(missing, 0))...)
		s.keep(series, newest)
	}

	// A stamp in whole seconds may have been cut short, and stands for all of that second.
	earliest := at.UnixNano()
	latest := earliest
	if at.Nanosecond() == 0 {
		latest += int64(time.Second) - 1
	}
	for i := range newest {
		switch {
		case fields&(1<<i) == 0:
		case newest[i] > latest:
			outdated = outdated.with(i)
		default:
			newest[i] = max(newest[i], earliest)
		}
	}
	return outdated
}

func (s *stamps) keep(series string, newest []int64) {
	if s.Newer == nil {
		s.Newer = map[string][]int64{}
	}
	s.Newer[series] = newest
}

// takeOlder removes a series from the older generation, and returns its stamps or nil.
func (s *stamps) takeOlder(series string) []int64 {
	newest, found := s.Older[series]
	if found {
		delete(s.Older, series)
	}
	return newest
}

func (s *stamps) full() bool { return len(s.Newer)-s.Carried >= max(rememberedSeries, s.Carried) }

// turnOver begins a generation. Of the one that it drops, it carries on the series that are present.
func (s *stamps) turnOver(present func(series string) bool) {
	dropped := s.Older
	s.Older = s.Newer
	s.Newer = make(map[string][]int64, rememberedSeries)
	for series, newest := range dropped {
		if present(series) {
			s.Newer[series] = newest
		}
	}
	s.Carried = len(s.Newer)
}
