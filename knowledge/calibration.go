package knowledge

import "errors"

// Calibration is what meters have taught about a host's power model. The loop decides nothing by it, since
// the host's [Hardware] has the outcome. It keeps it for the connectors, which go on from there after a
// restart or in another process.
type Calibration struct {
	// Model is a digest of the power model that the readings were compared with.
	Model string `json:"model"`
	// Partial says that the readings leave out part of the host, and so give only the slope.
	Partial bool `json:"partial,omitempty"`
	// Weight counts the readings of the running host, with the older ones faded. X sums the model's watts
	// above idle, Y the meter's watts, and XX and XY their products.
	Weight float64 `json:"weight,omitempty"`
	X      float64 `json:"x,omitempty"`
	Y      float64 `json:"y,omitempty"`
	XX     float64 `json:"xx,omitempty"`
	XY     float64 `json:"xy,omitempty"`
	// OffWeight and OffSum are the count and the sum of the readings while it was off.
	OffWeight float64 `json:"off_weight,omitempty"`
	OffSum    float64 `json:"off_sum,omitempty"`
	// Level, Slope and Off are the corrections in force, if they are not 0.
	Level float64 `json:"level,omitempty"`
	Slope float64 `json:"slope,omitempty"`
	Off   float64 `json:"off_watts,omitempty"`
}

// Validate refuses numbers that no readings could give, so that all sums of them stay finite.
func (c *Calibration) Validate() error {
	const largest = 1e30
	unsigned := min(c.Weight, c.Y, c.XX, c.OffWeight, c.OffSum, c.Slope, c.Off)
	size := max(c.Weight, c.X, -c.X, c.Y, c.XX, c.XY, -c.XY, c.OffWeight, c.OffSum, c.Level, -c.Level, c.Slope, c.Off)
	if unsigned < 0 || size > largest {
		return errors.New("no readings could give these sums")
	}
	return nil
}
