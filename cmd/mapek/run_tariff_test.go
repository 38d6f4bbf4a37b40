package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/console"
)

// quarterHours returns a market's prices for two zones, for some days from a time.
func quarterHours(from time.Time, days, price int) string {
	var text strings.Builder
	text.WriteString("Delivery Start (UTC);N Price (EUR);S Price (EUR)\n")
	for quarter := range 96 * days {
		at := from.Add(time.Duration(quarter) * 15 * time.Minute)
		fmt.Fprintf(&text, "%s;1;%d\n", at.UTC().Format("02.01.2006 15:04"), price)
	}
	return text.String()
}

func TestAConfigsTariffPricesTheSavings(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act")
	config := r.read("site.yaml")
	lastWeek := time.Now().Add(-7 * 24 * time.Hour)
	r.write("prices.csv", quarterHours(lastWeek, 20, 250))
	r.write("site.yaml", config+"tariff: {files: [prices.csv], carbon: 300}\n")
	assert.Contains(t, r.mapek(1, "check site.yaml"), "choose with columns: {price: HEADER}")
	assert.Contains(t, r.mapek(1, "doctor --config site.yaml"), "choose with columns: {price: HEADER}")

	r.write("site.yaml", config+"tariff: {files: [prices.csv], carbon: 300, columns: {price: S}, price_per: MWh}\n")
	r.mapek(0, "check site.yaml")
	assert.Contains(t, r.mapek(0, "doctor --config site.yaml"), "a kWh costs 0.25 EUR and emits 300 g of CO2 now")
	awaitMetric := func(line string) {
		t.Helper()
		shown := func() bool { return strings.Contains(r.loop.ask(http.MethodGet, "/metrics", "", http.StatusOK), line) }
		require.Eventually(t, shown, sidecarPatience/2, 20*time.Millisecond, line)
	}
	r.start()
	awaitMetric(`mapek_sensor_events_total{sensor="tariff"} 1`)
	r.sendIdleHosts()
	// savedPast waits for the modelled saving to pass some kWh.
	savedPast := func(kwh float64) (saved savings.Saving) {
		r.await(func(s *console.Status) bool {
			for _, saved = range s.Savings {
				if saved.Basis == savings.Modelled {
					return saved.KWh > kwh
				}
			}
			return false
		})
		return saved
	}
	saved := savedPast(0)
	require.NotNil(t, saved.Money)
	assert.InEpsilon(t, 0.25*saved.KWh, *saved.Money, 0.01)

	r.write("prices.csv", quarterHours(lastWeek, 2, 100))
	awaitMetric(`mapek_sensor_events_total{sensor="tariff"} 2`)
	awaitMetric(`mapek_sensor_up{sensor="tariff"} 0`)
	assert.Contains(t, r.loop.log(), "prices.csv ran out at")
	assert.Contains(t, r.mapek(0, "doctor --config site.yaml"), "prices.csv ran out at")

	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	r.write("prices.csv", "half a downlo")
	r.start()
	before := savedPast(saved.KWh)
	after := savedPast(before.KWh)
	assert.InEpsilon(t, 0.1, (*after.Money-*before.Money)/(after.KWh-before.KWh), 0.01, "the log has the last rates")
	assert.Regexp(t, `^ok: `, r.mapek(0, "verify --data data"))
}
