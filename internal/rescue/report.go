package rescue

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/mapek-project/mapek/internal/timeline"
)

// Report is what came of a rescue.
type Report struct {
	Wakes []Wake `json:"direct"`
	// NotPaused says why the order could not be left for the loop. It is empty if it was.
	NotPaused string `json:"not_paused,omitempty"`
}

// Wake is what came of one host's power_on.
type Wake struct {
	Host string `json:"host"`
	// Error is empty if the effector reported success.
	Error string `json:"error,omitempty"`
}

// Complete reports whether everything worked.
func (r *Report) Complete() bool {
	return r.NotPaused == "" && !slices.ContainsFunc(r.Wakes, func(w Wake) bool { return w.Error != "" })
}

// WriteText writes a line for each host.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	if len(r.Wakes) == 0 {
		fmt.Fprintln(out, "no host is listed as asleep")
	}
	for _, wake := range r.Wakes {
		if wake.Error == "" {
			fmt.Fprintln(out, timeline.Printable(wake.Host+": power_on sent"))
		} else {
			fmt.Fprintln(out, timeline.Printable(wake.Host+": power_on failed: "+wake.Error))
		}
	}
	if r.NotPaused == "" {
		fmt.Fprintln(out, "the loop will come back paused, until `mapek resume`")
	} else {
		fmt.Fprintln(out, "the loop will NOT come back paused:", r.NotPaused)
	}
	return out.Flush()
}
