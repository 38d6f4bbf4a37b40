// Package timeline shows decisions: as JSON Lines for scripts, and as text and a summary for people.
package timeline

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

const bufferSize = 64 << 10

// JSON writes a line for each decision, byte for byte as encoding/json would.
type JSON struct {
	out  *bufio.Writer
	line jx.Encoder
}

// NewJSON returns a buffered writer. Call [JSON.Flush] at the end.
func NewJSON(w io.Writer) *JSON { return &JSON{out: bufio.NewWriterSize(w, bufferSize)} }

// Write adds a decision, whose time is in UTC as the log's always is.
func (j *JSON) Write(decision knowledge.Decision) error {
	if !j.encodePlain(&decision) {
		return json.NewEncoder(j.out).Encode(decision)
	}
	_, err := j.out.Write(append(j.line.Bytes(), '\n'))
	return err
}

// Flush writes what is still buffered.
func (j *JSON) Flush() error { return j.out.Flush() }

// encodePlain spares the common decision the cost of reflection. It returns false for one that
// it might not spell as encoding/json does.
func (j *JSON) encodePlain(d *knowledge.Decision) bool {
	if d.Series != "" || d.Strategy != "" || d.Prediction != nil || d.Choice != nil || len(d.Also)+len(d.Output) > 0 ||
		d.Command != nil || isNested(d.Values) || isNested(d.With) {
		return false
	}
	e := &j.line
	e.Reset()
	e.ObjStart()
	e.FieldStart("time")
	events.EncodeTime(e, d.Time)
	for _, member := range [...][2]string{
		{"kind", string(d.Kind)}, {"name", d.Name}, {"subject", d.Subject}, {"state", string(d.State)},
		{"id", string(d.ID)}, {"cause", string(d.Cause)}, {"rule", d.Rule},
	} {
		e.FieldStart(member[0])
		e.Str(member[1])
	}
	if d.Reason != "" {
		e.FieldStart("reason")
		e.Str(d.Reason)
	}
	if len(d.Values) > 0 {
		e.FieldStart("values")
		events.EncodeData(e, d.Values)
	}
	if len(d.With) > 0 {
		e.FieldStart("with")
		events.EncodeData(e, d.With)
	}
	e.ObjEnd()
	return isPlain(e.Bytes())
}

func isNested(data knowledge.Data) bool {
	for i := range data {
		if data[i].Value.Type() == knowledge.TypeJSON {
			return true
		}
	}
	return false
}

// isPlain reports whether JSON text is ASCII without HTML's special characters or a \u escape.
func isPlain(text []byte) bool {
	for i, c := range text {
		if c >= 0x7f || c == '<' || c == '>' || c == '&' || c == '\\' && text[i+1] == 'u' {
			return false
		}
	}
	return true
}
