package tasksheet

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mapek-project/mapek/internal/sheet"
)

const maxName = 256 // bytes

// Seconds are the units that a column of times may name.
var Seconds = map[string]float64{
	"ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "days": 86_400,
}

// The columns that several kinds of table have.
var (
	Name = sheet.Field{Names: []string{
		"task", "task_name", "task_id", "job", "job_name", "job_id", "vm", "vm_name", "vm_id", "pod", "container",
		"service", "name", "instance", "subject", "host", "hostname", "server", "machine", "node", "id",
	}}
	Time    = sheet.Field{Names: []string{"time", "timestamp", "datetime", "date_time", "date/time", "ts", "date"}, Units: Seconds}
	Arrival = sheet.Field{Names: []string{"arrival", "arrival_time", "submit", "submit_time", "submitted", "time", "timestamp"}, Units: Seconds}
	Runtime = sheet.Field{Names: []string{"runtime", "run_time", "duration", "elapsed"}, Units: Seconds}
)

// CheckName returns why a text cannot name a task.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || !Printable(name) {
		return fmt.Errorf("%s cannot name a task: that takes 1 to %d bytes of printable text", sheet.Quote(name), maxName)
	}
	return nil
}

// Printable reports whether a text is UTF-8 without control characters.
func Printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
