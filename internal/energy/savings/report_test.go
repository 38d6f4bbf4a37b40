package savings

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/base/timezone"
	"github.com/mapek-project/mapek/knowledge"
)

// site is a cluster whose hosts each save 100 W while they sleep, and are in racks of a size.
type site struct {
	view    *knowledge.View
	savings *Savings
	now     time.Time
}

func newSite(tb testing.TB, zoneName string, start time.Time, hosts, rackSize int) *site {
	zone, err := timezone.Load(zoneName)
	require.NoError(tb, err)
	s := &site{knowledge.NewView(), NewSavings(start), start}
	s.savings.Configure(Settings{Zone: zone})
	hardware := &knowledge.Hardware{
		Cores: 1, CoreMIPS: 1, OffWatts: 10,
		Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{110, 200}}},
	}
	facts := &knowledge.Facts{Tariff: knowledge.Tariff{{Price: 0.25, Carbon: 400}}}
	for i := range hosts {
		facts.Hosts = append(facts.Hosts, knowledge.HostFact{
			Name: fmt.Sprint("h", i), State: knowledge.HostOn, Hardware: hardware,
			Labels: map[string]string{"rack": fmt.Sprint("r", i/rackSize)},
		})
	}
	s.apply(facts)
	s.savings.Look(s.view, s.now)
	return s
}

func (s *site) apply(body knowledge.Body) {
	record := knowledge.Record{Time: s.now, Body: body}
	s.view.Apply(record)
	s.savings.Hear(record)
}

func (s *site) do(name string, host int) {
	s.apply(action(name, fmt.Sprint("h", host), knowledge.Started))
	s.apply(action(name, fmt.Sprint("h", host), knowledge.Done))
}

func (s *site) pass(length time.Duration) {
	for end := s.now.Add(length); s.now.Before(end); {
		s.now = instant.Earlier(end, s.now.Add(14*time.Minute))
		s.savings.Look(s.view, s.now)
	}
}

func (s *site) report(tb testing.TB, question Question) *Report {
	tb.Helper()
	report, err := s.savings.Report(question, s.now)
	require.NoError(tb, err)
	return report
}

func kWhByRow(report *Report) (rows []string) {
	for _, row := range report.Rows {
		rows = append(rows, fmt.Sprintf("%s %.2f", row.Name, row.KWh))
	}
	return rows
}

func utc(month time.Month, day, hour int) time.Time {
	return time.Date(2026, month, day, hour, 0, 0, 0, time.UTC)
}

func TestDaysAreThoseOfTheZone(t *testing.T) {
	for zone, c := range map[string]struct {
		start time.Time
		want  []string
	}{
		"Europe/Paris": {
			utc(time.March, 27, 0), []string{"2026-03-28 2.40", "2026-03-29 2.30", "2026-03-30 2.40"},
		},
		"Asia/Kathmandu": {
			utc(time.March, 27, 0), []string{"2026-03-28 2.40", "2026-03-29 2.40", "2026-03-30 2.40"},
		},
		"America/Santiago": {
			utc(time.September, 4, 0), []string{"2026-09-06 2.30", "2026-09-07 2.40", "2026-09-08 2.40"},
		},
		"America/Havana": {
			utc(time.October, 30, 0), []string{"2026-11-01 2.50", "2026-11-02 2.40", "2026-11-03 2.40"},
		},
	} {
		s := newSite(t, zone, c.start, 1, 1)
		s.do(knowledge.DoPowerOff, 0)
		first, err := time.Parse(time.DateOnly, c.want[0][:10])
		require.NoError(t, err)
		question := Question{Since: first.Format(time.DateOnly), Until: first.AddDate(0, 0, 3).Format(time.DateOnly)}
		for _, kept := range []string{"by the hour", "by the day"} {
			s.pass(7 * 24 * time.Hour)
			report := s.report(t, question)
			assert.Equal(t, c.want, kWhByRow(report), "%s, kept %s", zone, kept)
			assert.Empty(t, report.Notes)
		}
	}
}

func TestAReportSaysWhatItLeavesOutOrAssumes(t *testing.T) {
	s := newSite(t, "UTC", utc(time.May, 1, 0), 2, 1)
	s.do(knowledge.DoPowerOff, 0)
	s.pass(3 * time.Hour)
	assert.Empty(t, s.report(t, Question{}).Notes)

	lastHalfHour := s.report(t, Question{Since: "30m"})
	assert.InDelta(t, 0.05, lastHalfHour.Total.KWh, 1e-12)
	assert.Contains(t, lastHalfHour.Notes[0], "in proportion to time")

	s.now = s.now.Add(2 * time.Hour)
	s.savings.Look(s.view, s.now)
	s.apply(&knowledge.Facts{
		Tariff: knowledge.Tariff{{Carbon: 400}},
		Hosts:  []knowledge.HostFact{{Name: "h0", Labels: map[string]string{"mapek/power-model": "assumed"}}},
	})
	s.pass(time.Hour)
	report := s.report(t, Question{By: "group"})
	assert.Equal(t, []string{"r0 0.30", "(no group) 0.10"}, kWhByRow(report))
	require.Len(t, report.Notes, 3)
	assert.Contains(t, report.Notes[0], "no record of 2.0 of the period's hours")
	assert.Contains(t, report.Notes[1], "The money covers 75.0 % of the sleep")
	assert.Contains(t, report.Notes[2], "25 % of the saving rests on watts that are guessed")

	ungrouped := s.report(t, Question{By: "group", Since: "1h"})
	assert.Contains(t, ungrouped.Notes[1], `None of these hosts has the label "rack"`)

	before := s.report(t, Question{Until: "2020-01-01"})
	assert.Zero(t, before.Total)
	assert.Empty(t, before.Rows)
}

func TestAWrongQuestionIsRefused(t *testing.T) {
	for question, says := range map[Question]string{
		{By: "week"}:          "use day, month or group",
		{Zone: "Local"}:       `no time zone "Local"`,
		{Since: "soon"}:       `since: "soon" is not a time`,
		{Until: "3/4/2026"}:   "day or the month first",
		{Since: "2030-01-01"}: "in the past",
		{Since: "2026-01-01", Until: "2026-01-01"}: "before until",
	} {
		_, err := NewSavings(minute(0)).Report(question, minute(1))
		assert.ErrorContains(t, err, says)
	}
}

func TestGroupsPastTheLimitShareARow(t *testing.T) {
	s := newSite(t, "UTC", utc(time.May, 1, 0), maxGroups+50, 1)
	for host := range maxGroups + 50 {
		s.do(knowledge.DoPowerOff, host)
	}
	s.pass(time.Hour)
	report := s.report(t, Question{By: "group"})
	assert.Len(t, report.Rows, maxGroups+1)
	assert.Equal(t, "(other groups) 5.00", kWhByRow(report)[0])
}

// additive lists the figures that can be added up.
func additive(all ...Figures) []float64 {
	sums := make([]float64, 9)
	for _, f := range all {
		money, co2 := cmp.Or(f.Money, new(0.0)), cmp.Or(f.CO2, new(0.0))
		for i, value := range []float64{
			f.KWh, f.HostHours, f.MeasuredKWh, f.SwitchingKWh, *money, *co2,
			float64(f.Boots), float64(f.Moves), float64(f.Waiting),
		} {
			sums[i] += value
		}
	}
	return sums
}

// liveAtRandom switches hosts, reads meters and moves tasks for six weeks, with restarts in between.
// It returns the host-hours of sleep while the loop ran, and the moves.
func (s *site) liveAtRandom(t *testing.T, random *rand.Rand, hosts int) (hostHours float64, moves uint64) {
	folder := t.TempDir()
	s.apply(&knowledge.Facts{Tasks: []knowledge.TaskFact{{Name: "stuck", State: knowledge.TaskWaiting}}})
	for end := s.now.AddDate(0, 0, 42); s.now.Before(end); {
		host := random.IntN(hosts)
		name := fmt.Sprint("h", host)
		switch state := s.view.Host(name).State; {
		case random.IntN(40) == 0:
			keep(t, s.savings, folder)
			s.now = s.now.Add(time.Duration(random.Int64N(int64(30 * time.Hour))))
			s.savings = open(t, folder, s.now)
			s.savings.Look(s.view, s.now)
		case random.IntN(3) == 0:
			s.do(knowledge.DoMigrate, host)
			moves++
		case state == knowledge.HostOn:
			s.do(knowledge.DoPowerOff, host)
		case state == knowledge.HostOff:
			s.apply(&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: name, State: knowledge.HostBooting}}})
		default:
			s.apply(&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: name, State: knowledge.HostOn}}})
		}
		length := time.Second + time.Duration(random.Int64N(int64(4*time.Hour)))
		hostHours += length.Hours() * float64(2*s.view.HostsIn(knowledge.HostOff))
		s.pass(length)
		watts := knowledge.Watts(8)
		if s.view.Host(name).State == knowledge.HostOn {
			watts = 120
		}
		s.apply(&knowledge.Facts{Power: []knowledge.PowerFact{{Host: name, Watts: watts}}})
		s.pass(length)
	}
	return hostHours, moves
}

func TestDaysMonthsGroupsAndPeriodsAddUpToTheSameTotal(t *testing.T) {
	const hosts, tolerance = 7, 1e-6
	zones := []string{"UTC", "Europe/Paris", "Asia/Kolkata", "America/Santiago", "Australia/Lord_Howe"}
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			start := utc(time.March, 1+random.IntN(20), random.IntN(24))
			s := newSite(t, zones[seed%5], start, hosts, 3)
			hostHours, moves := s.liveAtRandom(t, random, hosts)

			total := s.savings.Summary().Figures
			assert.InEpsilon(t, hostHours, total.HostHours, tolerance)
			assert.Equal(t, moves, total.Moves)
			require.Positive(t, min(total.MeasuredKWh, float64(total.Boots), float64(total.Waiting)))

			cut := start.Add(time.Duration(random.Int64N(int64(s.now.Sub(start))))).Format(time.RFC3339Nano)
			zone := zones[random.IntN(len(zones))]
			for _, by := range []string{"day", "month", "group"} {
				var whole, halves []Figures
				for _, row := range s.report(t, Question{By: by, Zone: zone}).Rows {
					whole = append(whole, row.Figures)
				}
				assert.InDeltaSlice(t, additive(total), additive(whole...), tolerance, by)
				for _, half := range []Question{{By: by, Until: cut}, {By: by, Since: cut, Zone: zone}} {
					halves = append(halves, s.report(t, half).Total)
				}
				assert.InDeltaSlice(t, additive(total), additive(halves...), tolerance, by)
			}
		})
	}
}
