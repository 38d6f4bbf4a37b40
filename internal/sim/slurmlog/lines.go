// Package slurmlog reads what Slurm's commands print as the history of a batch cluster: its jobs
// from sacct, and its nodes from scontrol, sinfo and sacctmgr.
package slurmlog

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mapek-project/mapek/internal/base/textfile"
)

const (
	maxLines     = 200_000_000
	maxLineBytes = 1 << 20
	// maxTitles is the number of lines of other text that may stand above a header.
	maxTitles = 20
	// headBytes is how much of a file is read to tell what it is.
	headBytes = 32 << 10
)

// withText calls read with a file's text, unzipped and with LF for each line's end.
func withText(path string, read func(io.Reader) error) error {
	return textfile.With(path, func(text io.Reader) error { return read(textfile.WithLF(text)) })
}

// eachLine gives each error its place.
func eachLine(name string, text io.Reader, visit func(line string) error) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	number := 1
	for ; lines.Scan(); number++ {
		if number > maxLines {
			return fmt.Errorf("%s: longer than the limit of %d lines", name, maxLines)
		}
		// A read that failed is the cause of the broken line that it leaves.
		if err := cmp.Or(lines.Err(), visit(lines.Text())); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than the limit of %d bytes", name, number, maxLineBytes)
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return nil
}

// head returns the start of a file's text, or "" for what is no plain file: a pipe can be read only once.
func head(path string) string { return string(textfile.Head(path, headBytes)) }

// firstLines returns the lines among which a header must be.
func firstLines(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if len(lines) > maxTitles {
			break
		}
		if !isBlank(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// isBlank includes the empty rows of a spreadsheet.
func isBlank(line string) bool { return strings.TrimLeft(line, " \t,;|\"") == "" }
