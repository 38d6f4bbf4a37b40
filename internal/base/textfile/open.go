package textfile

import (
	"fmt"
	"io"
	"os"
)

// With passes a function the decoded text of a file, which may be gzipped. It returns that function's
// error as it is. Its own errors name the file.
func With(path string, read func(text io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return Plainly(err)
	}
	defer file.Close() //nolint:errcheck // only read
	plain, err := Unzip(file)
	if err != nil {
		return fmt.Errorf("%s: broken gzip: %w", path, err)
	}
	return read(NewReader(plain))
}

// Head returns up to size bytes from the start of a file's text, with lines that end in LF, by which to tell
// its format. It returns nil for a pipe, which can be read only once, and leaves errors to the file's reader.
func Head(path string, size int) (head []byte) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	_ = With(path, func(text io.Reader) (err error) {
		head, err = io.ReadAll(io.LimitReader(WithLF(text), int64(size)))
		return err
	})
	return head
}
