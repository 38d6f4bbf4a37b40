package console

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/energy/meterfit"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

// HostModel is what the loop takes a host to draw, and how long to boot and stop.
type HostModel struct {
	// Basis says where the watts come from. It is one of the values of [powermodel.Label].
	Basis string `json:"basis"`
	// Idle and Full are at full speed.
	Idle knowledge.Watts  `json:"idle_watts"`
	Full knowledge.Watts  `json:"full_watts"`
	Off  knowledge.Watts  `json:"off_watts"`
	Boot knowledge.Timing `json:"boot"`
	Stop knowledge.Timing `json:"stop"`
}

// modelOf returns nil for a host whose hardware no sensor has described.
func modelOf(view *knowledge.View, host *knowledge.Host) *HostModel {
	if host.Hardware == nil {
		return nil
	}
	curve := host.Hardware.Frequency(1).Curve
	model := &HostModel{
		Basis: powermodel.Given, Idle: curve.At(0), Full: curve.At(1), Off: host.Hardware.OffWatts,
		Boot: view.BootTiming(host), Stop: view.StopTiming(host),
	}
	switch {
	case meterfit.Corrects(host.Calibration):
		model.Basis = powermodel.Measured
	case host.Labels[powermodel.Label] == powermodel.Assumed:
		model.Basis = powermodel.Assumed
	}
	return model
}

// Facts describes the model for people, as pairs of a name and a text. A nil model has none.
func (m *HostModel) Facts() [][2]string {
	if m == nil {
		return nil
	}
	watts := fmt.Sprintf("%.0f W idle, %.0f W busy, %.0f W off (%s)", m.Idle, m.Full, m.Off, m.Basis)
	return [][2]string{{"model", watts}, {"boot", describeTiming(m.Boot)}, {"stop", describeTiming(m.Stop)}}
}

func describeTiming(timing knowledge.Timing) string {
	corrected := timing.Expected != timing.Stated
	switch {
	case len(timing.Seen) == 0 && corrected:
		return fmt.Sprintf("%.0f s, learnt from hosts like it in place of %.0f s", timing.Expected, timing.Stated)
	case len(timing.Seen) == 0:
		return fmt.Sprintf("%.0f s, not timed yet", timing.Expected)
	}
	last := fmt.Sprintf("the last took %.0f s", timing.Seen[len(timing.Seen)-1])
	if corrected {
		return fmt.Sprintf("%.0f s, learnt in place of %.0f s; %s", timing.Expected, timing.Stated, last)
	}
	return fmt.Sprintf("%.0f s; %s", timing.Expected, last)
}

func (p page) model(model *HostModel) {
	if model == nil {
		return
	}
	for _, fact := range model.Facts() {
		p.line("%-6s %s", fact[0], fact[1])
	}
	p.line("")
}
