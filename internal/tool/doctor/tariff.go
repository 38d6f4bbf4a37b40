package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/energy/tariff"
)

// examineTariff shows the present rates, by which a wrong unit or zone is plain to see.
func examineTariff(settings *config.Tariff, now time.Time) []finding {
	const check = "read it"
	const fix = "correct the file, or what the config says of it: until then, the loop gets no new rates"
	rates, err := settings.Load()
	if err != nil {
		return []finding{connector.Outcome(check, "", err, fix)}
	}
	present, err := rates.Around(now)
	findings := []finding{connector.Outcome(check, describeRates(present, now), err, fix)}
	for _, warning := range rates.Warnings {
		findings = append(findings, finding{Check: check, Detail: warning, Fix: "see that this is meant", Minor: true})
	}
	detail := "it has no end"
	if until := rates.Until(); !until.IsZero() {
		detail = "until " + until.Format("2006-01-02 15:04 MST")
	}
	cover := connector.Outcome("cover the present", detail, rates.Covers(now),
		"save newer rows in the file, which the loop reads again when it changes")
	cover.Minor = cover.Fix != ""
	return append(findings, cover)
}

func describeRates(rates tariff.Matched, now time.Time) string {
	period := rates.Tariff.Mean(now, now)
	var parts []string
	if rates.HasPrice {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("costs %.4g %s", period.Price, rates.Currency)))
	}
	if rates.HasCarbon {
		parts = append(parts, fmt.Sprintf("emits %.4g g of CO2", period.Carbon))
	}
	return "a kWh " + strings.Join(parts, " and ") + " now"
}
