package fleet

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
)

// ActionLog writes the actions CSV, from which a run's totals can be recomputed.
type ActionLog struct {
	rows *csv.Writer // nil if nobody asked
}

// NewActionLog writes the header. With a nil writer, the log writes nothing.
func NewActionLog(w io.Writer) ActionLog {
	if w == nil {
		return ActionLog{}
	}
	log := ActionLog{csv.NewWriter(w)}
	log.row("time", "action", "task", "host")
	return log
}

// Write adds a row.
func (l ActionLog) Write(at time.Duration, action, task, host string) {
	if l.rows != nil {
		seconds := float64(at) / float64(time.Second) // one rounding, so it prints as its nanoseconds
		l.row(strconv.FormatFloat(seconds, 'f', -1, 64), action, csvfile.AsText(task), csvfile.AsText(host))
	}
}

func (l ActionLog) row(cells ...string) {
	_ = l.rows.Write(cells) // the writer keeps its first error for Flush
}

// Flush writes out the rows still buffered, and returns the first error in writing any.
func (l ActionLog) Flush() error {
	if l.rows == nil {
		return nil
	}
	l.rows.Flush()
	return l.rows.Error()
}
