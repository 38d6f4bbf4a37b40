package monitor

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

func drawSeries(t *rapid.T) (series knowledge.Series) {
	for _, name := range []string{"device", "job", "pod"} {
		if value := rapid.IntRange(0, 3).Draw(t, name); value > 0 {
			series = series.With(name, strconv.Itoa(value))
		}
	}
	return series
}

func TestTheIndexOfSeriesFindsWhatALookAtEachWould(t *testing.T) {
	keyless := &stream{Event: new(program.Event)}
	rapid.Check(t, func(t *rapid.T) {
		var lists seriesLists[*lastReport]
		var present []*lastReport
		for step := range 120 {
			removals := 1 + step/60*5 // out of 8, so that the list grows long and then short
			if len(present) > 0 && rapid.IntRange(0, 7).Draw(t, "remove") < removals {
				i := rapid.IntRange(0, len(present)-1).Draw(t, "which")
				present[i].expired = true
				lists.noteGone("n1")
				present = slices.Delete(present, i, i+1)
			} else {
				added := &lastReport{Subject: strconv.Itoa(step), Series: drawSeries(t)}
				lists.add("n1", added)
				present = append(present, added)
			}
			wanted := drawSeries(t)
			agreeing := func(reports []*lastReport) (names []string) {
				for _, report := range reports {
					if seriesAgree(keyless, wanted, keyless, report.Series) {
						names = append(names, report.Subject)
					}
				}
				return names
			}
			require.Equal(t, agreeing(present), agreeing(lists.candidates("n1", wanted)))
		}
	})
}
