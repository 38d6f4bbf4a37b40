package keepon

import (
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Summary gives the entry's figures in words.
func (e Entry) Summary() string {
	holds := "holds " + humantext.Count(e.Hosts, "host")
	switch {
	case e.CouldSleep > 0:
		return fmt.Sprintf("%.0f W; %s, of which %d could sleep%s", e.Watts, holds, e.CouldSleep, e.proviso())
	case e.Remedy == "":
		return "needed; " + holds
	default:
		return "0 W; " + holds + ", which would stay on anyway"
	}
}

// proviso names the other causes on which the saving depends.
func (e Entry) proviso() string {
	if len(e.With) == 0 {
		return ""
	}
	names := make([]string, len(e.With))
	for i, cause := range e.With {
		names[i] = string(cause)
	}
	return " once also free of " + strings.Join(names, ", ")
}

// Details gives the example, and the remedy if there is one.
func (e Entry) Details() []string {
	lines := []string{"such as " + e.ExampleHost + ": " + e.Example}
	if e.Remedy != "" {
		lines = append(lines, "to lift it: "+e.Remedy)
	}
	return lines
}
