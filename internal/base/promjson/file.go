package promjson

import (
	"fmt"
	"io"

	"github.com/mapek-project/mapek/internal/base/textfile"
)

// HeadSize is how much of a text [Starts] needs.
const HeadSize = 8 << 10

// IsFile reports whether a file, which may be gzipped, holds answers. It is false for a pipe, which
// can be read only once.
func IsFile(path string) bool { return Starts(textfile.Head(path, HeadSize)) }

// ReadFile is [Read] for a file, which may be gzipped. Its errors and warnings name the file.
func ReadFile(path string, each func(Series) error) (warnings []string, err error) {
	err = textfile.With(path, func(text io.Reader) error {
		summary, err := Read(text, each)
		warnings = summary.WarningsOf(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	return warnings, err
}

// WarningsOf words the warnings for the user of a file.
func (s Summary) WarningsOf(path string) (warnings []string) {
	for _, warning := range s.Warnings {
		warnings = append(warnings,
			fmt.Sprintf("%s: Prometheus warned, so series may be missing: %.300q", path, warning))
	}
	return warnings
}
