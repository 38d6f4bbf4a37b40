package savingsreport

import (
	"encoding/csv"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/savings"
)

// byGroup has one group with a saving, and one that only had a task moved.
func byGroup(name string) *savings.Report {
	slept := savings.Figures{
		KWh: 1234.56, Basis: savings.PartlyModelled, ConfirmedPercent: 40.9, Money: new(308.64), HostHours: 12000,
		SleepKWh: 1240, MeasuredKWh: 507.16, SwitchingKWh: 5.44, Boots: 310, Moves: 41, Waiting: 5400,
	}
	total := slept
	total.Moves++
	since := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.FixedZone("", 3600))
	return &savings.Report{
		Since: since, Until: since.AddDate(0, 1, 0), Zone: "Europe/Paris", By: savings.ByGroup, GroupBy: name,
		Baseline: savings.Baseline, Total: total, Notes: []string{"A note."},
		Rows: []savings.Row{{Name: name, Figures: slept}, {Name: "gpu", Figures: savings.Figures{Moves: 1}}},
	}
}

func written(t *testing.T, write func(io.Writer, *savings.Report) error, report *savings.Report) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, write(&text, report))
	return text.String()
}

func TestText(t *testing.T) {
	assert.Equal(t, `period     2027-01-01 00:00 to 2027-02-01 00:00, in the time zone Europe/Paris
saved      1,235 kWh, 308.64 in money, no CO2 known
           partly modelled: meters confirm 40 % of it
           over 12,000.0 host-hours, against "sleeping hosts left on and idle"
           at a cost of 1.5 h of waiting for boots, 42 moves and 310 boots

group    kWh  confirmed   money  host-hours  waiting  moves  boots
r1     1,235       40 %  308.64    12,000.0    1.5 h     41    310
gpu        0          -       -         0.0      0 s      1      0

note: A note.
`, written(t, Text, byGroup("r1")))
}

func TestCSV(t *testing.T) {
	assert.Equal(t, "group,kwh,basis,confirmed_percent,money,co2_kg,host_hours,"+
		"sleep_kwh,measured_kwh,guessed_kwh,switching_kwh,waiting_s,moves,boots\n"+
		"r1,1234.56,partly modelled,40.9,308.64,,12000,1240,507.16,0,5.44,5400,41,310\n"+
		"gpu,0,,0,,,0,0,0,0,0,0,1,0\n", written(t, CSV, byGroup("r1")))
}

func TestThePageHasTheFiguresAndLoadsNothing(t *testing.T) {
	page := written(t, Page, byGroup("r1"))
	for _, part := range []string{
		"<h1>1,235 kWh saved", ">40 %<", ">308.64<", "No tariff gives the carbon", "<dd>1.5 h</dd>", "<li>A note.</li>",
		`class="confirmed" style="width: 40.9%"`, `class="modelled" style="width: 59.1%"`,
	} {
		assert.Contains(t, page, part)
	}
	assert.NotRegexp(t, `<script|src=|url\(|https?:|ZgotmplZ`, page)
	assert.Contains(t, written(t, Page, &savings.Report{}), "<h1>Nothing saved")
}

func TestAGroupsNameStaysText(t *testing.T) {
	const name = "=1+1,\"\n<script>\x1b[2J"
	assert.Contains(t, written(t, Text, byGroup(name)), `=1+1,"\n<script>\x1b[2J`)
	assert.NotContains(t, written(t, Page, byGroup(name)), "<script>")
	rows, err := csv.NewReader(strings.NewReader(written(t, CSV, byGroup(name)))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, "'"+name, rows[1][0])
}
