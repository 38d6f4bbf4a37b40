package wakeall

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Report is what came of wake-all.
type Report struct {
	Wakes []Wake `json:"direct"`
	// Uncordons is what came of giving nodes back to their scheduler. NotAsked says why that could
	// not be asked for its nodes, which may then still be cordoned.
	Uncordons []Wake `json:"uncordons,omitempty"`
	NotAsked  string `json:"scheduler_error,omitempty"`
	// SoftUncordons is what came of lifting the soft cordons.
	SoftUncordons []Wake `json:"soft_uncordons,omitempty"`
	// Drained says, by host, who ordered the drain that keeps it out of service.
	Drained map[string]string `json:"drained,omitempty"`
	// NotRead says why the list of sleeping hosts could not be read in full.
	NotRead string `json:"list_error,omitempty"`
	// NotPaused says why the order could not be left for the loop. It is empty if it was.
	NotPaused string `json:"not_paused,omitempty"`
	// Interrupted says that it was stopped early, so hosts may be missing from it.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Wake is what came of one host's power_on, or of its uncordon.
type Wake struct {
	Host string `json:"host"`
	// Error is empty if the effector reported success.
	Error string `json:"error,omitempty"`
}

// leftAlone begins the [Wake.Error] of a drained host, for which nothing was tried.
const leftAlone = "it is left alone: "

// replace puts the outcomes of later wakes in the place of the earlier ones.
func (r *Report) replace(later []Wake) {
	for _, wake := range later {
		earlier := &r.Wakes[slices.IndexFunc(r.Wakes, func(w Wake) bool { return w.Host == wake.Host })]
		if earlier.Error == "" && wake.Error != "" {
			wake.Error = "one was accepted while it may have been shutting down, but not a later one: " + wake.Error
		}
		*earlier = wake
	}
}

// Complete reports whether everything worked.
func (r *Report) Complete() bool {
	outcomes := slices.Concat(r.Wakes, r.Uncordons, r.SoftUncordons)
	failed := slices.ContainsFunc(outcomes, func(w Wake) bool { return w.Error != "" })
	return !failed && !r.Interrupted && r.NotPaused == "" && r.NotAsked == "" && r.NotRead == ""
}

// WriteText writes a line for each host.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	r.WriteHosts(out)
	if r.NotPaused == "" {
		fmt.Fprintln(out, "the loop will come back paused, until `mapek resume`")
	} else {
		fmt.Fprintln(out, "the loop will NOT come back paused:", r.NotPaused)
	}
	return out.Flush()
}

// WriteHosts is [Report.WriteText] without what it says of the loop.
func (r *Report) WriteHosts(out io.Writer) {
	if r.NotRead != "" {
		fmt.Fprintln(out, humantext.Printable("hosts may be missing here, so check that all are on: "+r.NotRead))
	} else if len(r.Wakes) == 0 && !r.Interrupted {
		fmt.Fprintln(out, "no host is listed as asleep")
	}
	writeOutcomes(out, r.Wakes, "power_on sent", "power_on failed")
	writeOutcomes(out, r.Uncordons, "uncordoned", "still cordoned")
	writeOutcomes(out, r.SoftUncordons, "soft cordon lifted", "still soft-cordoned")
	WriteDrained(out, r.Drained)
	if r.NotAsked != "" {
		fmt.Fprintln(out, humantext.Printable("nodes may still be cordoned, so run this again once the scheduler answers: "+r.NotAsked))
	}
	if r.Interrupted {
		fmt.Fprintln(out, "interrupted: hosts may still be asleep or cordoned, so run this again")
	}
}

// WriteDrained names the hosts that wake-all has left out of service.
func WriteDrained(out io.Writer, drained map[string]string) {
	for _, host := range slices.Sorted(maps.Keys(drained)) {
		fmt.Fprintln(out, humantext.Printable(host+": out of service until `mapek release`, as "+drained[host]))
	}
}

func writeOutcomes(out io.Writer, outcomes []Wake, done, failed string) {
	for _, outcome := range outcomes {
		verdict := failed + ": " + outcome.Error
		if outcome.Error == "" {
			verdict = done
		} else if strings.HasPrefix(outcome.Error, leftAlone) {
			verdict = "not woken: " + outcome.Error
		}
		fmt.Fprintln(out, humantext.Printable(outcome.Host+": "+verdict))
	}
}
