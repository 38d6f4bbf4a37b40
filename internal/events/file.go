package events

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/events/logline"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	bufferSize = 64 << 10
	// sniffSize is how much of a file's start decides its format.
	sniffSize = 8 << 10
)

// format reads one kind of file, an entry at a time. An entry is what should be an event.
type format interface {
	// advance moves to the next entry. Any error is the end of the file, and io.EOF its proper end.
	advance() (line int, err error)
	// decode reads the entry, reusing the storage of the event's Data.
	decode(event *knowledge.Event) error
	// peekTime is a cheap way to the time that decode would give, if decode would succeed.
	peekTime() (time.Time, error)
}

// newFormat tells a file's format by its content.
func (r *Recording) newFormat(name string, raw io.Reader) (format, error) {
	plain, err := textfile.Unzip(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: broken gzip: %w", name, err)
	}
	text := bufio.NewReaderSize(textfile.NewReader(plain), bufferSize)
	start, err := text.Peek(bufferSize)
	head := start[:min(len(start), sniffSize)]
	isEmpty := len(bytes.TrimSpace(start)) == 0 && errors.Is(err, io.EOF)
	isJSON := jsonStart.Match(head)
	switch {
	case promjson.Starts(head):
		return r.newPrometheusFormat(name, text)
	case isEmpty, isJSON && !r.isJSONLog(start):
		return &jsonFormat{frames: newFramer(withLF(text)), parser: r.parser}, nil
	case !isJSON && hasHeader(head):
	case !isJSON && r.isGrafanaExport(start):
		return r.newGrafanaFormat(name, text)
	case len(r.options.Logs) > 0:
		if textfile.EndsLinesInCR(head) {
			text = withLF(text)
		}
		return r.newLogFormat(name, text, spreadStart.Match(head)), nil
	}
	table := &csvFormat{
		sheet: csvfile.NewReader(text), parser: r.parser, declared: r.options.Fields,
		warn: func(message string) { r.options.Warn(name + ": " + message) },
	}
	if err := table.readHeader(); err != nil {
		return nil, BadLine{Place{name, table.sheet.Line()}, err}
	}
	return table, nil
}

func withLF(text io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(textfile.WithLF(text), bufferSize)
}

// inOrder reports whether the times of a file's events never go back, and if so the last of them.
func inOrder(entries format) (last time.Time, ok bool) {
	for {
		if _, err := entries.advance(); err != nil {
			return last, true
		}
		at, err := entries.peekTime()
		if err != nil {
			continue
		}
		if at.Before(last) {
			return last, false
		}
		last = at
	}
}

// fileStream gives the good events of one file, in the file's order, and reports the bad ones.
type fileStream struct {
	recording *Recording
	entries   format
	index     int
	usable    bool
}

func (s *fileStream) next(into *entry) (bool, error) {
	r := s.recording
	for {
		line, err := s.entries.advance()
		if err != nil {
			return false, s.end(line, err)
		}
		err = s.entries.decode(&into.event)
		if errors.Is(err, logline.ErrNoMatch) {
			r.unmatched++
			continue
		}
		if _, isLog := s.entries.(*logFormat); isLog {
			r.matched++
		}
		if err == nil {
			err = r.options.Check(&into.event)
		}
		if err == nil {
			into.key, into.line, s.usable = key{into.event.Time.UnixNano(), s.index}, line, true
			return true, nil
		}
		if r.ctx.Err() != nil {
			return false, r.ctx.Err()
		}
		r.options.OnBadLine(BadLine{Place{r.names[s.index], line}, err})
	}
}

// end counts a damaged end, such as a cut in a compressed file, as one more bad line.
func (s *fileStream) end(line int, err error) error {
	r := s.recording
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if !errors.Is(err, io.EOF) {
		r.options.OnBadLine(BadLine{Place{r.names[s.index], line}, fmt.Errorf("reading stops here: %w", err)})
	}
	if !s.usable {
		r.options.Warn(r.names[s.index] + ": holds no usable event")
	}
	return nil
}

// interruptible is a file whose reading ends when a context does.
type interruptible struct {
	ctx  context.Context
	file io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.file.Read(into)
}

// detach reads a pipe or a terminal, which may block for ever, on a goroutine of its own. Reading
// the result ends when the context does; the goroutine ends when its own read or open returns.
func detach(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		source, err := open()
		if err == nil {
			_, err = io.Copy(in, source)
			err = errors.Join(err, source.Close())
		}
		in.CloseWithError(err)
	}()
	return out
}
