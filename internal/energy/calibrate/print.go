package calibrate

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

var word = regexp.MustCompile(`[a-z0-9]+`)

// Print writes the types section of a cluster file, with the errors in comments.
func (r *Report) Print(to io.Writer) error {
	w := bufio.NewWriter(to)
	fmt.Fprintln(w, "types:")
	uses := make(map[string]int)
	for _, fit := range r.Hosts {
		key := cmp.Or(strings.Join(word.FindAllString(strings.ToLower(fit.Name), -1), "-"), "host")
		uses[key]++
		if uses[key] > 1 {
			key += "_" + strconv.Itoa(uses[key])
		}
		fit.print(w, key)
	}
	if len(r.Hosts) > 1 {
		fmt.Fprintf(w, "# All %d hosts; the curve beats the line on %d.\n", len(r.Hosts), r.CurveWins)
		r.print(w, "")
	}
	return w.Flush()
}

func (f *Fit) print(w io.Writer, key string) {
	assumed := func(known bool, flag string) string {
		if known {
			return ""
		}
		return " # assumed: set it, or pass " + flag
	}
	watts := make([]string, len(f.Watts))
	for i, point := range f.Watts {
		watts[i] = strconv.FormatFloat(float64(point), 'f', -1, 64)
	}
	fmt.Fprintf(w, "  %s: # %d samples, from %v to %v %% load\n", key, len(f.Samples), f.LowestPercent, f.HighestPercent)
	fmt.Fprintf(w, "    cores: %d%s\n", max(f.Cores, 1), assumed(f.Cores > 0, "--cores"))
	coreMIPS := cmp.Or(f.CoreMIPS, knowledge.StandardCoreMIPS)
	fmt.Fprintf(w, "    core_mips: %v%s\n", coreMIPS, assumed(f.CoreMIPS > 0, "--core-mips"))
	if f.Memory > 0 {
		fmt.Fprintf(w, "    memory_mb: %d\n", f.Memory)
	}
	fmt.Fprintf(w, "    watts: [%s] # at 0, 10 ... 100 %% load\n", strings.Join(watts, ", "))
	f.Score.print(w, "    ")
}

func (s Score) print(w io.Writer, indent string) {
	fmt.Fprintf(w, "%s# Error on %d samples held out:\n", indent, s.HeldOut)
	row := func(name string, m Misses) {
		fmt.Fprintf(w, "%s#   %-14s mean %.2f %% (%.2f W), worst %.2f %%\n", indent, name, m.MeanPercent, m.MeanWatts, m.WorstPercent)
	}
	row("curve", s.Curve)
	row("straight line", s.Line)
}
