package events

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/events/logline"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// logFormat reads an event from each line that a pattern matches.
type logFormat struct {
	in *bufio.Reader
	// frames is set for JSON that is spread over lines, as by journalctl -o json-pretty.
	frames  *framer
	parser  *logline.Parser
	line    int
	text    []byte
	scratch knowledge.Event
}

// spreadStart matches JSON whose first line is only a bracket.
var spreadStart = regexp.MustCompile(`\A\s*(\[\s*)?\{[ \t]*[\r\n]`)

func (r *Recording) newLogFormat(name string, text *bufio.Reader, isSpread bool) *logFormat {
	calendar := logline.StartingIn(func() int { return r.startYear(name) })
	l := &logFormat{in: text, parser: logline.NewParser(r.options.Logs, calendar)}
	if isSpread {
		l.frames = newFramer(text)
	}
	return l
}

// onOneLine returns JSON as a log of one entry a line has it, so that the same patterns match.
func onOneLine(entry []byte) []byte {
	var line bytes.Buffer
	if err := json.Compact(&line, entry); err != nil {
		return entry
	}
	return line.Bytes()
}

// isJSONLog tells a log whose lines are JSON from a file of events, by its start. One entry with
// a declared type and a subject settles it. Entries that are only like events lose to a pattern that matches.
func (r *Recording) isJSONLog(start []byte) bool {
	if len(r.options.Logs) == 0 {
		return false
	}
	frames := newFramer(withLF(bytes.NewReader(start)))
	anyLikeEvent := false
	lines := slices.Clone(start)
	for text, _ := frames.next(); text != nil; text, _ = frames.next() {
		var event knowledge.Event
		_ = r.parser.parse(text, &event) // a bad event still shows what it was meant to be
		isDeclared := r.options.Fields(event.Type) != nil
		if isDeclared && event.Subject != "" {
			return false
		}
		anyLikeEvent = anyLikeEvent || isDeclared || event.Type != "" && event.Subject != ""
		lines = append(append(lines, '\n'), onOneLine(text)...)
	}
	matches := func(log *program.Log) bool { return matchesLine(log, lines) }
	return !anyLikeEvent || slices.ContainsFunc(r.options.Logs, matches)
}

func matchesLine(log *program.Log, text []byte) bool {
	for line := range bytes.Lines(text) {
		if log.Pattern.Match(trimEnd(line)) {
			return true
		}
	}
	return false
}

func (l *logFormat) advance() (line int, err error) {
	if l.frames != nil {
		entry, line := l.frames.next()
		if entry == nil {
			return line, l.frames.err
		}
		l.text = onOneLine(entry)
		return line, nil
	}
	for {
		l.line++
		err := l.read()
		if err != nil && !errors.Is(err, io.EOF) { // a line that a failure cut short is no line
			return l.line, err
		}
		if len(bytes.TrimSpace(l.text)) > 0 {
			return l.line, nil
		}
		if err != nil {
			return l.line, err
		}
	}
}

// read takes one line. One over the size limit is cut short, though still over it.
func (l *logFormat) read() error {
	l.text = l.text[:0]
	for {
		part, err := l.in.ReadSlice('\n')
		if len(l.text) <= MaxEventSize {
			l.text = append(l.text, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (l *logFormat) decode(event *knowledge.Event) error {
	if len(l.text) > MaxEventSize {
		return errTooLarge
	}
	if err := l.parser.Parse(trimEnd(l.text), event); err != nil {
		return err
	}
	return CheckAttributes(event)
}

func (l *logFormat) peekTime() (time.Time, error) {
	err := l.decode(&l.scratch)
	return l.scratch.Time, err
}
