package console

import (
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
)

// ConfigureSavings says how the savings are divided from now on.
func (c *Console) ConfigureSavings(settings savings.Settings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.savings.Configure(settings)
}

// Savings reports on a period. An error says what is wrong with the question.
func (c *Console) Savings(question savings.Question) (*savings.Report, error) {
	c.CountSavings()
	var mode knowledge.Mode
	c.live.Inspect(func(view *knowledge.View) { mode = modeOf(view) })
	c.mu.Lock()
	defer c.mu.Unlock()
	report, err := c.savings.Report(question, c.now())
	if err == nil && !mode.Acts() {
		report.Notes = append(report.Notes, "The loop only observes now, which saves nothing. "+
			"What acting would have saved is no part of this report; mapek status estimates it.")
	}
	return report, err
}

// keepLedger holds up the counting only while the present day is copied.
func (c *Console) keepLedger() error {
	if c.dataDir == "" {
		return nil
	}
	c.keeping.Lock()
	defer c.keeping.Unlock()
	c.mu.Lock()
	draft, err := c.savings.Draft()
	c.mu.Unlock()
	if err != nil {
		return err
	}
	return draft.Write(c.dataDir)
}

func (p page) saved(summary savings.Summary) {
	lines := summary.Lines("nothing so far")
	if summary.HostHours > 0 {
		lines[0] += ", since " + summary.Since.Format("2006-01-02")
	}
	label := "saved"
	for _, line := range lines {
		p.field(label, "%s", line)
		label = ""
	}
}
