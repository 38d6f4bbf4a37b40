package promjson

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/mapek-project/mapek/internal/base/textfile"
)

// HeadSize is how much of a text [Starts] needs.
const HeadSize = 8 << 10

// IsFile reports whether a file, which may be gzipped, holds answers. It is false for a pipe, which
// can be read only once.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	found := false
	err = withText(path, func(text io.Reader) error {
		head, _ := bufio.NewReaderSize(text, HeadSize).Peek(HeadSize) // a short file has a short head
		found = Starts(head)
		return nil
	})
	return err == nil && found
}

// ReadFile is [Read] for a file, which may be gzipped. Its errors and warnings name the file.
func ReadFile(path string, each func(Series) error) (warnings []string, err error) {
	err = withText(path, func(text io.Reader) error {
		summary, err := Read(text, each)
		warnings = summary.WarningsOf(path)
		return err
	})
	return warnings, err
}

// WarningsOf words the warnings for the user of a file.
func (s Summary) WarningsOf(path string) (warnings []string) {
	for _, warning := range s.Warnings {
		warnings = append(
			warnings,
			fmt.Sprintf("%s: Prometheus warned, so series may be missing: %.300q", path, warning),
		)
	}
	return warnings
}

func withText(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return textfile.Plainly(err)
	}
	defer file.Close() //nolint:errcheck // only read
	plain, err := textfile.Unzip(file)
	if err == nil {
		err = read(textfile.NewReader(plain))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
