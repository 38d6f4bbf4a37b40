package simulation

import (
	"github.com/mapek-project/mapek/internal/energy/tariff"
)

// loadTariff reads the tariff that the settings name, if any, and matches it to the workload's span.
func (s *Scenario) loadTariff(settings Settings, columns map[string]string, span tariff.Span) error {
	source := settings.Tariff
	source.Columns = columns
	rates, err := tariff.Load(source)
	if err != nil {
		return err
	}
	for _, each := range []*clock{&s.common, &s.dated} {
		each.prices, err = rates.Match(span, each.start)
		if err != nil {
			return err
		}
	}
	s.Warnings = append(s.Warnings, rates.Warnings...)
	s.Warnings = append(s.Warnings, s.common.prices.Warnings...)
	return nil
}
