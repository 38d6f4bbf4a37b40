package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMistakeInATariffHasItsPlace(t *testing.T) {
	for text, message := range map[string]string{
		"{}":                                   "c.yaml:1:9: a tariff needs price, carbon or files",
		"{price: 1, zone: CET}":                "explain a tariff's files, and it has none",
		"{carbon: -1}":                         "c.yaml:1:18: carbon: -1: give the grams",
		"{files: [a], price_per: barrel}":      `c.yaml:1:33: price_per: "barrel": give kWh or MWh`,
		"{files: [a], zone: Paris}":            `c.yaml:1:28: zone: "Paris" is no time zone`,
		"{files: [a], dates: iso}":             `dates: "iso": give day-first or month-first`,
		"{files: [a], columns: {prise: Spot}}": `no role "prise" (try "price")`,
	} {
		_, err := Parse("c.yaml", []byte("tariff: "+text))
		assert.ErrorContains(t, err, message)
	}
}
