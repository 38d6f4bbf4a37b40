package plant

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
)

// rowPlace is a task's first start. The other rows are named after their actions.
const rowPlace = "place"

// actionLog writes the actions CSV, from which a run's totals can be recomputed.
type actionLog struct {
	rows *csv.Writer // nil if nobody asked
}

func newActionLog(w io.Writer) actionLog {
	if w == nil {
		return actionLog{}
	}
	log := actionLog{csv.NewWriter(w)}
	log.row("time", "action", "task", "host")
	return log
}

func (l actionLog) write(at time.Duration, action, task, host string) {
	if l.rows != nil {
		seconds := float64(at) / float64(time.Second) // one rounding, so it prints as its nanoseconds
		l.row(strconv.FormatFloat(seconds, 'f', -1, 64), action, asText(task), asText(host))
	}
}

func (l actionLog) row(cells ...string) {
	_ = l.rows.Write(cells) // the writer keeps its first error for Flush
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(name string) string {
	if strings.IndexAny(strings.TrimLeft(name, " "), "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}

// Flush writes out the rows still buffered for [Options.Actions], and returns the first error in
// writing any. Call it when the run ends or is interrupted.
func (p *Plant) Flush() error {
	if p.log.rows == nil {
		return nil
	}
	p.log.rows.Flush()
	return p.log.rows.Error()
}
