package events

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/knowledge"
)

// Writer writes a recording, one event a line, that [Open] reads back as it was.
type Writer struct {
	out *bufio.Writer
	// layers are closed in order, the file last.
	layers []io.Closer
	json   jx.Encoder
}

// NewWriter returns a writer that leaves out open when it is closed.
func NewWriter(out io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(out, bufferSize)} }

// Create starts a recording in a file, compressed if its name ends in .gz.
func Create(path string) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	var out io.Writer = file
	layers := []io.Closer{file}
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // fails only for an unknown level
		out, layers = zipped, []io.Closer{zipped, file}
	}
	w := NewWriter(out)
	w.layers = layers
	return w, nil
}

// Write adds an event, which must have a type, a subject and a time.
func (w *Writer) Write(event knowledge.Event) error {
	if err := CheckAttributes(&event); err != nil {
		return err
	}
	if event.Time.IsZero() {
		return errNoTime
	}
	w.json.Reset()
	encode(&w.json, &event)
	_, err := w.out.Write(append(w.json.Bytes(), '\n'))
	return err
}

// Close finishes the recording.
func (w *Writer) Close() error {
	err := w.out.Flush()
	for _, layer := range w.layers {
		err = errors.Join(err, layer.Close())
	}
	return err
}

func encode(e *jx.Encoder, event *knowledge.Event) {
	e.ObjStart()
	for _, attribute := range [...][2]string{
		{"specversion", "1.0"}, {"id", event.ID}, {"source", event.Source}, {"type", event.Type}, {"subject", event.Subject},
	} {
		if attribute[1] != "" {
			e.FieldStart(attribute[0])
			e.Str(attribute[1])
		}
	}
	e.FieldStart("time")
	encodeTime(e, event.Time)
	if !event.SensorTime.IsZero() {
		e.FieldStart("sensortime")
		encodeTime(e, event.SensorTime)
	}
	if len(event.Data) > 0 {
		e.FieldStart("data")
		encodeData(e, event.Data)
	}
	e.ObjEnd()
}

// encodeTime writes a time as RFC 3339 in UTC.
func encodeTime(e *jx.Encoder, at time.Time) {
	var room [len(time.RFC3339Nano)]byte
	e.ByteStr(at.UTC().AppendFormat(room[:0], time.RFC3339Nano))
}

// encodeData writes what data.MarshalJSON returns, without allocating for plain values.
func encodeData(e *jx.Encoder, data knowledge.Data) {
	e.ObjStart()
	for _, field := range data {
		e.FieldStart(field.Name)
		if n, ok := field.Value.Number(); ok {
			e.Float64(n)
		} else if text, ok := field.Value.Text(); ok {
			e.Str(text)
		} else if field.Value.Known() {
			e.RawStr(field.Value.String())
		} else {
			e.Null()
		}
	}
	e.ObjEnd()
}
