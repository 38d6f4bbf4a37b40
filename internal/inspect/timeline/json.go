// Package timeline shows decisions: as JSON Lines for scripts, and as text and a summary for people.
package timeline

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/knowledge"
)

const bufferSize = 64 << 10

// JSON writes a line for each decision, byte for byte as encoding/json would.
type JSON struct {
	out  *bufio.Writer
	line jx.Writer
	// odd says that the line has text which encoding/json might spell in another way.
	odd bool
	// timeText spells time, which many decisions in a row share.
	time     time.Time
	timeText []byte
}

// NewJSON returns a buffered writer. Call [JSON.Flush] at the end.
func NewJSON(w io.Writer) *JSON { return &JSON{out: bufio.NewWriterSize(w, bufferSize)} }

// Write adds a decision, whose time is in UTC as the log's always is.
func (j *JSON) Write(decision knowledge.Decision) error {
	encoded := j.encodePlain(&decision)
	if !encoded {
		return json.NewEncoder(j.out).Encode(decision)
	}
	_, err := j.out.Write(j.line.Buf)
	return err
}

// Flush writes what is still buffered.
func (j *JSON) Flush() error { return j.out.Flush() }

// encodePlain spares the common decision the cost of reflection. It returns false for one that
// it might not spell as encoding/json does.
func (j *JSON) encodePlain(d *knowledge.Decision) bool {
	if d.Series != "" || d.Strategy != "" || d.Prediction != nil || d.Choice != nil || len(d.Also)+len(d.Output) > 0 ||
		d.Command != nil {
		return false
	}
	if j.timeText == nil || !d.Time.Equal(j.time) {
		j.time, j.timeText = d.Time, d.Time.UTC().AppendFormat(j.timeText[:0], time.RFC3339Nano)
	}
	j.line.Buf = j.line.Buf[:0]
	j.odd = false
	j.raw(`{"time":"`)
	j.line.Buf = append(j.line.Buf, j.timeText...)
	j.text(`","kind":`, string(d.Kind))
	j.text(`,"name":`, d.Name)
	j.text(`,"subject":`, d.Subject)
	j.text(`,"state":`, string(d.State))
	j.text(`,"id":`, string(d.ID))
	j.text(`,"cause":`, string(d.Cause))
	j.text(`,"rule":`, d.Rule)
	if d.Reason != "" {
		j.text(`,"reason":`, d.Reason)
	}
	j.data(`,"values":{`, d.Values)
	j.data(`,"with":{`, d.With)
	j.raw("}\n")
	return !j.odd
}

func (j *JSON) raw(text string) { j.line.Buf = append(j.line.Buf, text...) }

// standsForItself marks printable ASCII, without the characters that are special in JSON or HTML.
var standsForItself = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\' && c != '<' && c != '>' && c != '&'
	}
	return table
}()

// text adds what leads up to a string, and then the string in quotes.
func (j *JSON) text(lead, text string) {
	line := append(append(j.line.Buf, lead...), '"')
	copied := 0
	for i := range len(text) {
		if standsForItself[text[i]] {
			continue
		}
		j.odd = j.odd || text[i] != '"' && text[i] != '\\'
		line = append(append(line, text[copied:i]...), '\\')
		copied = i
	}
	j.line.Buf = append(append(line, text[copied:]...), '"')
}

// data adds what leads up to an object's first member, and then the rest of it. It leaves out an empty one.
func (j *JSON) data(lead string, data knowledge.Data) {
	if len(data) == 0 {
		return
	}
	for i := range data {
		j.text(lead, data[i].Name)
		j.raw(":")
		j.value(data[i].Value)
		lead = ","
	}
	j.raw("}")
}

func (j *JSON) value(value knowledge.Value) {
	switch value.Type() {
	case knowledge.TypeNumber:
		n, _ := value.Number()
		j.line.Float64(n)
	case knowledge.TypeString:
		j.text("", value.String())
	case knowledge.TypeBool:
		j.raw(value.String())
	case knowledge.TypeJSON:
		j.odd = true
	default:
		j.raw("null")
	}
}
