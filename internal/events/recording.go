package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// maxStreamed bounds the files that are open at once. The rest are sorted, one after another.
const maxStreamed = 64

// Place is where an event starts.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// BadLine is an entry of a file that is not a usable event.
type BadLine struct { //nolint:errname // the manual calls it this
	Place
	Err error
}

func (b BadLine) Error() string { return b.String() + ": " + b.Err.Error() }

func (b BadLine) Unwrap() error { return b.Err }

// Options says how to read a recording. None of its functions may be nil.
type Options struct {
	// Fields returns the declared fields of an event type, or nil if the type is not declared.
	// They give CSV cells their types.
	Fields func(eventType string) map[string]knowledge.Type
	// Logs are the patterns for a file that holds neither events nor series.
	Logs []*program.Log
	// Type is that of the events that samples of series become, and SubjectLabel the label that has
	// their subject, if it is not instance.
	Type, SubjectLabel string
	// Names has what messages call some of the paths, such as temporary files.
	Names map[string]string
	// Year is that of the first line of a log whose times have none.
	Year int
	// Check turns an event into a bad line by returning an error. It may mend the event instead.
	Check func(*knowledge.Event) error
	// OnBadLine hears of each bad line once. The line is skipped.
	OnBadLine func(BadLine)
	// Warn hears of what is allowed but probably not meant.
	Warn func(message string)
	// Stdin is read for the path [Stdin].
	Stdin io.Reader
	// Spool lets the same paths be opened again, though some are pipes.
	Spool *Spool
}

// Recording is the events of some files, merged by time. Ties keep the order of the files, and
// the order within each.
//
// A first pass over a file looks only at the times. If they are in order, the file is then read as
// its events are needed. Any other file, and a pipe, which cannot be read twice, is sorted first.
type Recording struct {
	ctx     context.Context
	options Options
	names   []string
	parser  *parser
	open    []io.Closer
	// stops end the readings of series that may be under way.
	stops  []func()
	sorter sorter
	merge  merge
	err    error

	// matched and unmatched count what became of the lines of all logs.
	matched, unmatched uint64

	first, last time.Time
	// afterNewYear holds the paths of the logs that start in the year after [Options.Year].
	afterNewYear map[string]bool
}

// Open prepares to read the files. It fails if one cannot be read, or none has a usable event.
// Reading ends early when ctx does.
func Open(ctx context.Context, paths []string, options Options) (*Recording, error) {
	r := &Recording{ctx: ctx, options: options, names: slices.Clone(paths), parser: newParser()}
	if err := r.start(); err != nil {
		r.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	return r, nil
}

func (r *Recording) start() error {
	r.afterNewYear = r.findLogsAfterNewYear()
	for index, path := range r.names {
		if err := r.addPath(index, path); err != nil {
			return err
		}
	}
	for _, run := range r.sorter.finish(r.parser) {
		if err := r.merge.add(run); err != nil {
			return err
		}
	}
	if r.matched == 0 && r.unmatched > 0 {
		return fmt.Errorf("no line of %s matches a pattern in the rules' logs", strings.Join(r.names, ", "))
	}
	if len(r.merge.heads) == 0 {
		return fmt.Errorf("no usable events in %s", strings.Join(r.names, ", "))
	}
	r.first = r.merge.current().event.Time
	if r.sorter.last.After(r.last) {
		r.last = r.sorter.last
	}
	return nil
}

func (r *Recording) addPath(index int, path string) error {
	if path == Stdin {
		r.names[index] = "stdin"
		return r.sortPipe(index, func() (io.ReadCloser, error) { return io.NopCloser(r.options.Stdin), nil })
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return textfile.Plainly(err)
	case info.IsDir():
		return fmt.Errorf("%s: is a folder; name the files in it", path)
	case !info.Mode().IsRegular():
		return r.sortPipe(index, func() (io.ReadCloser, error) { return os.Open(path) })
	}
	file, err := os.Open(path)
	if err != nil {
		return textfile.Plainly(err)
	}
	r.names[index] = cmp.Or(r.options.Names[path], path)
	// Both passes stop at the same byte, even if the file is still being written.
	content := func() io.Reader { return interruptible{r.ctx, io.NewSectionReader(file, 0, info.Size())} }
	if len(r.open) == maxStreamed || !r.canStream(path, content()) {
		return errors.Join(r.sort(index, content()), file.Close())
	}
	r.open = append(r.open, file)
	events, err := r.newStream(index, content())
	if err != nil {
		return err
	}
	return r.merge.add(events)
}

// canStream makes the first pass. Whatever is wrong with the file, the second reports.
func (r *Recording) canStream(path string, content io.Reader) bool {
	entries, err := r.newFormat(path, content)
	if _, isSeries := entries.(*seriesFormat); err != nil || isSeries {
		return false // a file of series tends to list one after another
	}
	last, ok := inOrder(entries)
	if last.After(r.last) {
		r.last = last
	}
	return ok
}

func (r *Recording) newStream(index int, content io.Reader) (stream, error) {
	entries, err := r.newFormat(r.names[index], content)
	return &fileStream{recording: r, entries: entries, index: index}, err
}

func (r *Recording) sortPipe(index int, open func() (io.ReadCloser, error)) error {
	if r.options.Spool != nil {
		content, err := r.options.Spool.content(r.ctx, index, open)
		if err != nil {
			return fmt.Errorf("%s: %w", r.names[index], err)
		}
		return r.sort(index, interruptible{r.ctx, content})
	}
	pipe := detach(r.ctx, open)
	return errors.Join(r.sort(index, pipe), pipe.Close())
}

func (r *Recording) sort(index int, content io.Reader) error {
	events, err := r.newStream(index, content)
	if err != nil {
		return err
	}
	return r.sorter.addAll(events)
}

// Span returns the times of the first event and of the last, which may yet prove a bad line.
func (r *Recording) Span() (first, last time.Time) { return r.first, r.last }

// Next moves to the next event. It returns false at the end, and after an error.
func (r *Recording) Next() (ok bool) {
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err == nil {
		ok, r.err = r.merge.next()
	}
	return ok
}

// Event returns the current event. It and its Data are valid until the next call of Next.
func (r *Recording) Event() *knowledge.Event { return &r.merge.current().event }

// Place returns where the current event is. It is zero after the last.
func (r *Recording) Place() Place {
	if len(r.merge.heads) == 0 {
		return Place{}
	}
	return Place{r.names[r.merge.current().file], r.merge.current().line}
}

// Unmatched counts the lines of logs that no pattern has matched so far.
func (r *Recording) Unmatched() uint64 { return r.unmatched }

// Err returns what ended the reading early, if anything did.
func (r *Recording) Err() error { return r.err }

// Close releases the files, which were only read, and the space used for sorting.
func (r *Recording) Close() {
	for _, file := range r.open {
		_ = file.Close()
	}
	for _, stop := range r.stops {
		stop()
	}
	r.sorter.discard()
}
