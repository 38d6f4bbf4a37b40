package tariff

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/csvtable"
)

// exports are laid out as markets do, with made-up figures. In each, a MWh costs 100 and then -20
// in the two hours from 2 March 2026, 22:00 UTC, or carbon is 100 and then 20 g.
var exports = map[string]struct {
	text   string
	source Source
	// refusal is what the reader says without the source's hints, if they are needed.
	refusal, currency, warning string
}{
	"ENTSO-E, old": {currency: "EUR", warning: "the one before holds", text: `
"MTU (CET/CEST)","Day-ahead Price [Currency/MWh]","Currency","BZN|XX"
"02.03.2026 23:00 - 03.03.2026 00:00","100.00","EUR"
"03.03.2026 00:00 - 03.03.2026 01:00","-20.00","EUR"
"03.03.2026 01:00 - 03.03.2026 02:00","n/e",""
"03.03.2026 02:00 - 03.03.2026 03:00","-",""`},
	"ENTSO-E, new": {
		currency: "EUR", source: Source{Where: map[string]string{"sequence": "Sequence 1"}},
		refusal: `--prices-where "Sequence=Sequence 1"`, text: `
"MTU (UTC)","Area","Sequence","Day-ahead Price (EUR/MWh)","Intraday Period (UTC)","Intraday Price (EUR/MWh)"
"02/03/2026 22:00:00 - 02/03/2026 23:00:00","BZN|XX","Sequence 1","100","",""
"02/03/2026 22:00:00 - 02/03/2026 23:00:00","BZN|XX","Sequence 2","7","",""
"02/03/2026 23:00:00 - 03/03/2026 00:00:00","BZN|XX","Sequence 1","-20","",""`},
	"a European day": {currency: "EUR", warning: "with the day first", text: `
MTU (WET),Day-ahead Price (EUR/MWh)
02/03/2026 22:00 - 02/03/2026 22:15,100
02/03/2026 23:00 - 02/03/2026 23:15,-20`},
	"Nord Pool": {
		currency: "SEK", source: Source{PricePer: "MWh", Columns: map[string]string{"price": "SE3"}},
		refusal: `"SE2 Price (SEK)", "SE3 Price (SEK)" or "SE4 Price (SEK)"; choose with --column price=`,
		warning: "not read", text: `
Delivery Start (CET);Delivery End (CET);SE2 Price (SEK);SE3 Price (SEK);SE4 Price (SEK)
02.03.2026 23:00:00;03.03.2026 00:00:00;1;100;2
03.03.2026 00:00:00;03.03.2026 01:00:00;1;-20;2`},
	"Nord Pool, old": {
		source:  Source{PricePer: "EUR/MWh", Zone: "CET", Columns: map[string]string{"price": "SYS"}},
		refusal: "--column", currency: "EUR", warning: "with the day first", text: `
Elspot Prices in EUR/MWh;;
;Hours;SYS
02-03-2026;23 - 00;100,00
03-03-2026;00 - 01;-20,00`},
	"SMARD": {currency: "EUR", source: Source{Zone: "Europe/Berlin"}, text: `
Datum von;Datum bis;Deutschland/Luxemburg [€/MWh] Originalauflösungen;Belgien [€/MWh] Originalauflösungen
02.03.2026 23:00;03.03.2026 00:00;100,00;-
03.03.2026 00:00;03.03.2026 01:00;-20,00;-`},
	"SMARD, in English": {currency: "EUR", source: Source{Zone: "CET"}, text: `
Date;Start;End;Germany/Luxembourg [€/MWh] Original resolutions
Mar 2, 2026;11:00 PM;12:00 AM;100.00
Mar 3, 2026;12:00 AM;1:00 AM;-20.00`},
	"Energy-Charts": {currency: "EUR", text: `
Date (GMT+1),Day Ahead Auction (DE-LU)
,Price (EUR/MWh)
2026-03-02T23:00+01:00,100
2026-03-03T00:00+01:00,-20`},
	"Energinet": {source: Source{PricePer: "MWh"}, refusal: "--price-per MWh", text: `
HourUTC;HourDK;PriceArea;SpotPrice
2026-03-02 23:00;2026-03-03 00:00;DK1;-20,000000
2026-03-02 22:00;2026-03-02 23:00;DK1;100,000000`},
	"Ember": {
		currency: "EUR", source: Source{Where: map[string]string{"Country": "b"}}, refusal: `it is of "A"`, text: `
Country,Datetime (Local),Datetime (UTC),Price (EUR/MWhe)
A,2026-03-02 23:00:00,2026-03-02 22:00:00,1
B,2026-03-02 23:00:00,2026-03-02 22:00:00,100
B,2026-03-03 00:00:00,2026-03-02 23:00:00,-20`},
	"Octopus": {
		currency: "GBP", source: Source{Columns: map[string]string{"price": "Agile Import"}},
		refusal: "--column price=", warning: "not read", text: `
Period from,Period to,Agile Import price (p/kWh),Agile Export price (p/kWh)
02/03/2026 22:00,02/03/2026 23:00,10,1
02/03/2026 23:00,03/03/2026 00:00,-2,1
03/03/2026 00:00,03/03/2026 01:00,5,1`},
	"Octopus, from its API": {
		currency: "GBP", source: Source{PricePer: "p/kWh", Columns: map[string]string{"price": "value_inc_vat"}},
		refusal: "--column", text: `
value_inc_vat,valid_from,valid_to
-2,2026-03-02T23:00:00Z,2026-03-03T00:00:00Z
10,2026-03-02T22:00:00Z,2026-03-02T23:00:00Z`},
	"CAISO": {
		source: Source{
			PricePer: "MWh", Columns: map[string]string{"price": "MW"}, Where: map[string]string{"LMP_TYPE": "LMP"},
		},
		refusal: "--column", warning: "not read", text: `
INTERVALSTARTTIME_GMT,INTERVALENDTIME_GMT,OPR_DT,OPR_HR,NODE,LMP_TYPE,MW
2026-03-02T23:00:00-00:00,2026-03-03T00:00:00-00:00,2026-03-02,16,N,LMP,-20
2026-03-02T22:00:00-00:00,2026-03-02T23:00:00-00:00,2026-03-02,15,N,MCC,3
2026-03-02T22:00:00-00:00,2026-03-02T23:00:00-00:00,2026-03-02,15,N,LMP,100`},
	"PJM": {
		source: Source{PricePer: "MWh", Dates: "month-first"}, refusal: "--prices-dates", text: `
datetime_beginning_utc,datetime_beginning_ept,pnode_name,total_lmp_da
3/2/2026 10:00:00 PM,3/2/2026 5:00:00 PM,RTO,100
3/2/2026 11:00:00 PM,3/2/2026 6:00:00 PM,RTO,-20`},
	"NYISO": {currency: "$", source: Source{Zone: "ET"}, text: `
Time Stamp,Name,LBMP ($/MWHr)
03/02/2026 17:00,WEST,100
03/02/2026 18:00,WEST,-20
03/13/2026 18:00,WEST,5`},
	"ERCOT": {source: Source{Zone: "CT", PricePer: "MWh", Dates: "month-first"}, refusal: "--prices-dates", text: `
Delivery Date,Hour Ending,Repeated Hour Flag,Settlement Point,Settlement Point Price
03/02/2026,17:00,N,HB,100
03/02/2026,18:00,N,HB,-20`},
	"AEMO": {source: Source{Zone: "AEST", PricePer: "MWh"}, refusal: "--price-per", warning: "not read", text: `
REGION,SETTLEMENTDATE,TOTALDEMAND,RRP,PERIODTYPE
NSW1,2026/03/03 08:00:00,8000,100,TRADE
NSW1,2026/03/03 09:00:00,8000,-20,TRADE`},
	"hours numbered from 1": {currency: "EUR", text: "Date,Hour,€/MWh\n2026-03-02,23,100\n2026-03-02,24,-20"},
	"the ends of periods": {currency: "USD", text: `
Interval Ending,Price (USD/MWh)
2026-03-02 18:00 EST,100
2026-03-02 19:00 EST,-20`},
	"units in a column": {currency: "CHF", text: `
start,end,value,unit
2026-03-02 22:00,2026-03-02 23:00,100,CHF/MWh
2026-03-02 23:00,2026-03-03 00:00,-0.02,CHF/kWh`},
	"currency and unit apart": {currency: "NOK", text: `
time,price,currency,unit
2026-03-02 22:00,100,NOK,MWh
2026-03-02 23:00,-20,NOK,MWh`},
	"under a title": {currency: "EUR", text: `
Prices from the auction,Spot price
Delivery from,Spot price (EUR/MWh)
2026-03-02 22:00,100
2026-03-02 23:00,-20`},
	"Markdown": {text: "| time | price (per MWh) |\n|---|---:|\n| 22:00 | 100 |\n| 23:00 | -20 |"},
	"Electricity Maps": {
		source:  Source{Columns: map[string]string{"carbon": "Carbon intensity gCO₂eq/kWh (direct)"}},
		refusal: `(direct)" or "Carbon intensity gCO₂eq/kWh (Life cycle)"`, warning: "not read", text: `
Datetime (UTC),Zone id,Carbon intensity gCO₂eq/kWh (direct),Carbon intensity gCO₂eq/kWh (Life cycle),Carbon-free energy percentage (CFE%)
2026-03-02 22:00:00,XX,100,150,50
2026-03-02 23:00:00,XX,20,250,50`},
	"carbon in a column of values": {
		text: "datetime,value,units\n2026-03-02 22:00,100,g/kWh\n2026-03-02 23:00,20,kg/MWh",
	},
	"carbon without a unit": {
		text: "zone,datetime,carbonIntensityAvg\nX,2026-03-02 22:00,100\nX,2026-03-02 23:00,20",
	},
}

func TestAMarketsExportIsReadByItsHeader(t *testing.T) {
	span := dated(t, "2026-03-02T22:00:00Z", 2)
	for name, export := range exports {
		t.Run(name, func(t *testing.T) {
			if export.refusal != "" {
				_, err := load(export.text, Source{})
				require.ErrorContains(t, err, export.refusal)
			}
			rates, err := load(export.text, export.source)
			require.NoError(t, err)
			if export.warning == "" {
				assert.Empty(t, rates.Warnings)
			} else {
				assert.Contains(t, fmt.Sprint(rates.Warnings), export.warning)
			}
			m, err := rates.Match(span, monday)
			require.NoError(t, err)
			assert.Equal(t, export.currency, m.Currency)
			first, second := m.afterHours(0), m.afterHours(1)
			if m.HasCarbon {
				assert.InDeltaSlice(t, []float64{100, 20}, []float64{first.Carbon, second.Carbon}, 1e-9)
			} else {
				assert.InDeltaSlice(t, []float64{0.1, -0.02}, []float64{first.Price, second.Price}, 1e-9)
			}
		})
	}
}

// The year has hours until July and quarters after, and labels the times near each change of clocks.
func TestAYearOfSpansWithLabelsIsReadInEitherOrder(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	first := time.Date(2025, time.January, 1, 0, 0, 0, 0, zone)
	for _, layout := range []string{"02/01/2006 15:04:05", "01/02/2006 15:04", "02.01.2006 15:04"} {
		write := func(at time.Time) string {
			if at.Add(-time.Hour).IsDST() != at.Add(time.Hour).IsDST() {
				return at.Format(layout + " (MST)")
			}
			return at.Format(layout)
		}
		var text strings.Builder
		text.WriteString("MTU (CET/CEST),Price (EUR/kWh)\n")
		for at := first; at.Year() == first.Year(); {
			next := at.Add(time.Hour)
			if at.Month() >= time.July {
				next = at.Add(15 * time.Minute)
			}
			fmt.Fprintf(&text, "%s - %s,%d\n", write(at), write(next), at.Sub(first)/time.Hour)
			at = next
		}
		m, err := match(text.String(), Source{}, Span{Origin: csvtable.Origin{Date: first}, To: 365 * csvtable.Day})
		require.NoError(t, err)
		assert.Empty(t, m.Warnings)
		for hour := range 365 * 24 {
			require.InDelta(t, hour, m.afterHours(hour).Price, 0, layout)
		}
	}
}

func TestAnUnclearFileIsToldWhatToGive(t *testing.T) {
	for text, message := range map[string]string{
		"MTU,Price (EUR/MWh)\n":      "no rows under the header",
		`{"prices": []}`:             "t.csv is JSON",
		"time,value\n00:00,1\n":      "--column ROLE=HEADER",
		"time,SE3 price\n00:00,80\n": "--price-per MWh",
		"Datum von,Preis €/MWh\n25.10.2026 02:00,1\n25.10.2026 02:00,2\n": "--prices-zone",
		"time,price\n13/01/2026 00:00,1\n01/14/2026 00:00,2\n":            "where the column's are day-first",
		"date,price\n01/02/2026,1\n01/03/2026,2\n":                        "--prices-dates",
	} {
		_, err := load(text, Source{})
		require.ErrorContains(t, err, message)
	}
	_, err := load("time,zone,price\n00:00,A,1\n", Source{Where: map[string]string{"zone": "B"}})
	require.ErrorContains(t, err, `no row has "B" under "zone", which has "A"`)

	rates, err := load("time,price\n00:00,80\n", Source{})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(rates.Warnings), "taken to be for a kWh")
}

func TestTimesThatFillADayOnlyAsEndsAreReadAsEnds(t *testing.T) {
	for header, isEnd := range map[string]bool{"SETTLEMENTDATE": true, "Time Stamp": true, "Start": false} {
		var text strings.Builder
		fmt.Fprintf(&text, "%s,price\n", header)
		for i := 1; i <= 48; i++ {
			at := time.Date(2026, time.March, 2, 0, 30*i, 0, 0, time.UTC)
			fmt.Fprintf(&text, "%s,%d\n", at.Format("2006/01/02 15:04:05"), i)
		}
		m, err := match(text.String(), Source{Zone: "AEST"}, dated(t, "2026-03-02T01:00:00+10:00", 2))
		require.NoError(t, err)
		want := map[bool]float64{true: 3, false: 2}[isEnd]
		assert.InDelta(t, want, m.afterHours(0).Price, 1e-9, header)
	}
}
