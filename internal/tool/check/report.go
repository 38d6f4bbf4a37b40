package check

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
)

// Report is what a check has found.
type Report struct {
	RuleFiles   int               `json:"rule_files"`
	TestFiles   int               `json:"test_files"`
	ConfigFiles int               `json:"config_files"`
	Mistakes    yamlfile.Mistakes `json:"mistakes"`
	Warnings    yamlfile.Mistakes `json:"warnings"`
	// Notes are advice on how the check was asked for.
	Notes []string `json:"-"`

	told map[yamlfile.Mistake]bool
}

func newReport() *Report {
	return &Report{Mistakes: yamlfile.Mistakes{}, Warnings: yamlfile.Mistakes{}, told: map[yamlfile.Mistake]bool{}}
}

func (r *Report) add(mistakes, warnings yamlfile.Mistakes) {
	r.Mistakes = r.appendNew(r.Mistakes, mistakes)
	r.Warnings = r.appendNew(r.Warnings, warnings)
}

// appendNew leaves out what is told already: a rule file is read again with each of its test files.
func (r *Report) appendNew(list, found yamlfile.Mistakes) yamlfile.Mistakes {
	for _, one := range found {
		key := one
		if path, err := filepath.Abs(one.File); err == nil {
			key.File = path
		}
		if !r.told[key] {
			list = append(list, one)
			r.told[key] = true
		}
	}
	return list
}

// Print shows each finding with its source line, and then a count.
func (r *Report) Print(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, mistake := range r.Mistakes {
		fmt.Fprintf(out, "%v\n%s", mistake, mistake.Excerpt())
	}
	for _, warning := range r.Warnings {
		warning.Message = "warning: " + warning.Message
		fmt.Fprintf(out, "%v\n%s", warning, warning.Excerpt())
	}
	checked := listed(tally{r.RuleFiles, "rule file"}, tally{r.TestFiles, "test file"}, tally{r.ConfigFiles, "config file"})
	if found := listed(tally{len(r.Mistakes), "mistake"}, tally{len(r.Warnings), "warning"}); found != "" {
		fmt.Fprintf(out, "%s in %s\n", found, checked)
	} else {
		fmt.Fprintf(out, "ok: %s\n", checked)
	}
	return out.Flush()
}

type tally struct {
	count int
	noun  string
}

// listed words some counts, leaving out those that are 0.
func listed(tallies ...tally) string {
	var counts []string
	for _, t := range tallies {
		if t.count > 0 {
			counts = append(counts, humantext.Count(t.count, t.noun))
		}
	}
	return strings.Replace(strings.Join(counts, " and "), " and ", ", ", max(len(counts)-2, 0))
}
