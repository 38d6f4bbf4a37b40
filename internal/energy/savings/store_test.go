package savings

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/knowledge"
)

func keep(tb testing.TB, s *Savings, folder string) {
	tb.Helper()
	draft, err := s.Draft()
	require.NoError(tb, err)
	require.NoError(tb, draft.Write(folder))
}

func open(tb testing.TB, folder string, now time.Time) *Savings {
	tb.Helper()
	s, err := Open(folder, now)
	require.NoError(tb, err)
	return s
}

func TestACrashAroundMidnightCountsNothingTwice(t *testing.T) {
	folder := t.TempDir()
	s := newSite(t, "UTC", utc(time.May, 1, 14), 1, 1)
	s.do(knowledge.DoPowerOff, 0)
	s.pass(9 * time.Hour)
	keep(t, s.savings, folder)
	evening, err := os.ReadFile(filepath.Join(folder, File))
	require.NoError(t, err)

	s.pass(2 * time.Hour)
	assert.InDelta(t, 0.9, open(t, folder, s.now).Summary().KWh, 1e-9, "neither file was written")
	keep(t, s.savings, folder)
	assert.InDelta(t, 1.1, open(t, folder, s.now).Summary().KWh, 1e-9, "both were")
	require.NoError(t, os.WriteFile(filepath.Join(folder, File), evening, 0o600))
	s.savings = open(t, folder, s.now)
	assert.InDelta(t, 1.0, s.savings.Summary().KWh, 1e-9, "only the closed day was")

	s.savings.Look(s.view, s.now)
	s.pass(24 * time.Hour)
	keep(t, s.savings, folder)
	assert.InDelta(t, 3.4, open(t, folder, s.now).Summary().KWh, 1e-9)
}

func TestADayThatCouldNotBeWrittenIsNotLost(t *testing.T) {
	folder := t.TempDir()
	s := newSite(t, "UTC", utc(time.May, 1, 14), 1, 1)
	s.do(knowledge.DoPowerOff, 0)
	s.pass(9 * time.Hour)
	keep(t, s.savings, folder)

	s.pass(2 * time.Hour)
	inTheWay := filepath.Join(folder, ClosedFile)
	require.NoError(t, os.Mkdir(inTheWay, 0o700))
	draft, err := s.savings.Draft()
	require.NoError(t, err)
	require.Error(t, draft.Write(folder))
	require.NoError(t, os.Remove(inTheWay))
	assert.InDelta(t, 0.9, open(t, folder, s.now).Summary().KWh, 1e-9)
	keep(t, s.savings, folder)
	assert.InDelta(t, 1.1, open(t, folder, s.now).Summary().KWh, 1e-9)
}

func TestEitherFileOutlivesDamageToTheOther(t *testing.T) {
	for damaged, left := range map[string]float64{File: 1.0, ClosedFile: 0.3} {
		folder := t.TempDir()
		s := newSite(t, "UTC", utc(time.May, 1, 14), 1, 1)
		s.do(knowledge.DoPowerOff, 0)
		s.pass(13 * time.Hour)
		keep(t, s.savings, folder)
		require.NoError(t, os.Truncate(filepath.Join(folder, damaged), 40))

		_, err := Open(folder, s.now)
		var damage *statefile.DamageError
		require.ErrorAs(t, err, &damage)
		_, err = damage.SetAside()
		require.NoError(t, err)
		assert.InDelta(t, left, open(t, folder, s.now).Summary().KWh, 1e-9, damaged)
	}
}

// firstRelease is a file of release 1.0.0, in which meters saw a fiftieth of the sleep.
const firstRelease = `{"format":1,"content":{
"measured":{"basis":"measured","baseline":"sleeping hosts left on and idle","since":"2026-01-05T10:00:00Z",
	"host_hours":14,"kwh":1.4,"money":0.35},
"modelled":{"basis":"modelled","baseline":"sleeping hosts left on and idle","since":"2026-01-05T10:00:00Z",
	"host_hours":700,"kwh":68,"money":17},
"idle_watts":{"h0":104},"charged":{"h0":true}}}`

func TestTheTotalsOfTheFirstReleaseAreTakenOverOnce(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, File)
	require.NoError(t, os.WriteFile(path, []byte(firstRelease), 0o600))
	s := newSite(t, "UTC", utc(time.May, 1, 0), 1, 1)
	s.do(knowledge.DoPowerOff, 0)
	s.savings = open(t, folder, s.now)

	const earlier = 1.4 + 68*49.0/50
	saved := s.savings.Summary()
	assert.InDeltaSlice(t, []float64{earlier, 1.4, 700, earlier / 4},
		[]float64{saved.KWh, saved.MeasuredKWh, saved.HostHours, *saved.Money}, 1e-9)
	assert.Nil(t, saved.CO2)
	assert.Equal(t, minute(0), saved.Since)
	assert.Equal(t, 68.0, s.savings.Modelled.KWh)

	s.savings.Look(s.view, s.now)
	s.pass(10 * time.Hour)
	keep(t, s.savings, folder)
	s.savings = open(t, folder, s.now)
	whole := s.report(t, Question{})
	assert.Equal(t, []string{"(undated) 68.04", "2026-05 0.94"}, kWhByRow(whole), "against the 104 W that it had read")
	require.Len(t, whole.Notes, 2)
	assert.Contains(t, whole.Notes[0], "68.0 kWh from 2026-01-05 to 2026-05-01")
	assert.Contains(t, whole.Notes[1], "The CO2 covers 1.4 % of the sleep")
	part := s.report(t, Question{Since: "2026-04-01"})
	assert.Equal(t, []string{"2026-05-01 0.94"}, kWhByRow(part))
	assert.Contains(t, part.Notes[0], "left out")

	// As after a crash between the two writes, or a run of the old release.
	require.NoError(t, os.WriteFile(path, []byte(firstRelease), 0o600))
	assert.InDelta(t, earlier, open(t, folder, s.now).Summary().KWh, 1e-9)
}

// yearsOf returns a ledger in which each group has booked every figure on every day.
func yearsOf(years, groups int) (s *Savings, now time.Time) {
	random := rand.New(rand.NewPCG(1, 1))
	now = utc(time.January, 1, 0)
	s = NewSavings(now)
	for end := now.AddDate(years, 0, 0); now.Before(end); {
		step := time.Hour
		if end.Sub(now) > 2*keptByHour {
			step = 24 * time.Hour // as it would be joined anyway
		}
		e := s.Ledger.watch(now, now.Add(step))
		for group := range groups {
			var amounts tally
			for _, field := range amounts.fields() {
				*field = 500 * random.Float64()
			}
			amounts.Boots = float64(random.IntN(100))
			amounts.Moves = float64(random.IntN(1000))
			e.book(fmt.Sprint("rack-", group), amounts)
		}
		now = now.Add(step)
	}
	return s, now
}

func TestOnlyAWeekIsKeptByTheHour(t *testing.T) {
	s, _ := yearsOf(1, 1)
	assert.Len(t, s.Ledger.Open, 24)
	assert.Len(t, s.Ledger.closed.Entries, 357+7*24)
}

func BenchmarkLedger(b *testing.B) {
	for _, groups := range []int{1, 125} {
		s, now := yearsOf(3, groups)
		folder := b.TempDir()
		keep(b, s, folder)
		b.Run(fmt.Sprintf("open %d groups", groups), func(b *testing.B) {
			for b.Loop() {
				open(b, folder, now)
			}
			for _, name := range []string{File, ClosedFile} {
				info, err := os.Stat(filepath.Join(folder, name))
				require.NoError(b, err)
				b.ReportMetric(float64(info.Size())/1000, "kB-"+name)
			}
		})
		b.Run(fmt.Sprintf("report %d groups", groups), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Report(Question{By: "day"}, now)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkLook(b *testing.B) {
	for _, hosts := range []int{30, 5000} {
		s := newSite(b, "Europe/Paris", utc(time.May, 1, 0), hosts, 40)
		for host := range hosts / 2 {
			s.do(knowledge.DoPowerOff, 2*host)
		}
		b.Run(fmt.Sprint(hosts, " hosts"), func(b *testing.B) {
			for b.Loop() {
				s.pass(2 * time.Second)
			}
		})
	}
}
