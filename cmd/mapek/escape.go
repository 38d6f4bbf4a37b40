package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// escapeOutput keeps the names in events and files from acting on a terminal, whichever command
// prints them. Only a recording or a backup that is piped on stays as it is, since every byte counts.
func escapeOutput(cmd *cobra.Command, _ []string) {
	stdout := cmd.OutOrStdout()
	copiesLog := cmd.Name() == "record" || cmd.Name() == "backup"
	if !copiesLog || isTerminal(stdout) {
		cmd.SetOut(&escaper{out: stdout})
	}
}

// escaper writes each control character but line feed and tab as \u001b is written. Inside a JSON
// string, the only place where JSON can have one, that spelling means the same.
type escaper struct {
	out io.Writer

	mutex sync.Mutex
	// partial is the start of a character whose end comes with the next write.
	partial []byte
}

func (e *escaper) Write(given []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	text := given
	if len(e.partial) > 0 {
		text = slices.Concat(e.partial, given)
	}
	safe, rest := escapeControls(text)
	e.partial = slices.Clone(rest)
	if _, err := e.out.Write(safe); err != nil {
		return 0, err
	}
	return len(given), nil
}

// escapeControls returns the escaped text, and apart from it an unfinished last character.
func escapeControls(text []byte) (safe, rest []byte) {
	copied, end := 0, 0
	for end < len(text) {
		if b := text[end]; b >= ' ' && b <= '~' || b == '\n' || b == '\t' {
			end++
			continue
		}
		if !utf8.FullRune(text[end:]) {
			break
		}
		r, size := utf8.DecodeRune(text[end:])
		isInvalid := r == utf8.RuneError && size == 1
		if isInvalid || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			safe = fmt.Appendf(append(safe, text[copied:end]...), `\u%04x`, r)
			copied = end + size
		}
		end += size
	}
	if copied == 0 {
		return text[:end], text[end:]
	}
	return append(safe, text[copied:end]...), text[end:]
}
