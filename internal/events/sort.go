package events

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/internal/base/scratch"
)

const (
	// runSize is how much is sorted in memory at a time.
	runSize = 4 << 20
	// runBufferSize is what each run costs while they are merged: 1/500 of its size.
	runBufferSize = 8 << 10
)

// sorter orders any number of events in little memory. It cuts them into sorted runs, of which all
// but the last go to one temporary file. In a run, an event is its file, line and size as varints,
// and then its JSON.
type sorter struct {
	json    jx.Encoder
	pending []byte
	index   []span
	last    time.Time

	spill   *os.File
	spilled int64
	runs    []io.Reader
}

// span is where an event lies in pending.
type span struct {
	key
	start, end int
}

func (s *sorter) addAll(events stream) error {
	var next entry
	for {
		if ok, err := events.next(&next); !ok {
			return err
		}
		if next.event.Time.After(s.last) {
			s.last = next.event.Time
		}
		s.json.Reset()
		encode(&s.json, &next.event)
		start := len(s.pending)
		for _, n := range [...]int{next.file, next.line, len(s.json.Bytes())} {
			s.pending = binary.AppendUvarint(s.pending, uint64(n))
		}
		s.pending = append(s.pending, s.json.Bytes()...)
		s.index = append(s.index, span{next.key, start, len(s.pending)})
		if len(s.pending) >= runSize {
			if err := s.spillRun(); err != nil {
				return fmt.Errorf("sorting events needs room in the temporary folder: %w", err)
			}
		}
	}
}

// writeRun leaves any error to the writer: a bytes.Buffer has none, and a bufio.Writer keeps it.
func (s *sorter) writeRun(out io.Writer) {
	slices.SortFunc(s.index, func(a, b span) int { return cmp.Or(a.compare(b.key), a.start-b.start) })
	for _, span := range s.index {
		_, _ = out.Write(s.pending[span.start:span.end])
	}
	s.pending, s.index = s.pending[:0], s.index[:0]
}

func (s *sorter) spillRun() (err error) {
	if s.spill == nil {
		s.spill, err = scratch.Create()
		if err != nil {
			return err
		}
	}
	size := int64(len(s.pending))
	s.runs = append(s.runs, io.NewSectionReader(s.spill, s.spilled, size))
	s.spilled += size
	out := bufio.NewWriterSize(s.spill, bufferSize)
	s.writeRun(out)
	return out.Flush()
}

// finish returns the runs, in the order in which their events were added.
func (s *sorter) finish(p *parser) []stream {
	last := bytes.NewBuffer(make([]byte, 0, len(s.pending)))
	s.writeRun(last)
	s.pending, s.index = nil, nil
	var streams []stream
	for _, content := range append(s.runs, last) {
		streams = append(streams, &run{in: bufio.NewReaderSize(content, runBufferSize), parser: p})
	}
	return streams
}

func (s *sorter) discard() {
	if s.spill != nil {
		scratch.Discard(s.spill)
	}
}

// run reads one sorted run back.
type run struct {
	in     *bufio.Reader
	parser *parser
	text   []byte
}

func (r *run) next(into *entry) (bool, error) {
	var size int
	for _, n := range [...]*int{&into.file, &into.line, &size} {
		value, err := binary.ReadUvarint(r.in)
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		*n = int(value)
	}
	r.text = slices.Grow(r.text[:0], size)[:size]
	if _, err := io.ReadFull(r.in, r.text); err != nil {
		return false, err
	}
	// The event has passed the checks already, and may have grown past the size limit as JSON.
	if !r.parser.flat(r.text, &into.event) {
		r.parser.json.ResetBytes(r.text)
		if err := r.parser.object(&into.event); err != nil {
			return false, fmt.Errorf("reading sorted events back: %w", err)
		}
	}
	into.unixNano = into.event.Time.UnixNano()
	return true, nil
}
