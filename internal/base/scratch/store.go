package scratch

import (
	"io"
	"os"
)

// storeBuffer is how much of its end a store holds in memory.
const storeBuffer = 4 << 20

// Store holds bytes that are appended and read back. A small one never touches the disk.
// The zero Store is empty, and one that was used must be closed.
type Store struct {
	file *os.File
	// written is the size of the file, and tail is what follows it.
	written int64
	tail    []byte
}

// Size returns the offset that the next byte will have.
func (s *Store) Size() int64 { return s.written + int64(len(s.tail)) }

// Append adds bytes at the end. After an error the store can only be closed.
func (s *Store) Append(data []byte) (err error) {
	s.tail = append(s.tail, data...)
	if len(s.tail) < storeBuffer {
		return nil
	}
	if s.file == nil {
		s.file, err = Create()
		if err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.tail)
	s.written += int64(len(s.tail))
	s.tail = s.tail[:0]
	return err
}

// ReadAt implements [io.ReaderAt].
func (s *Store) ReadAt(into []byte, offset int64) (n int, err error) {
	if offset < s.written {
		n, err = s.file.ReadAt(into[:min(int64(len(into)), s.written-offset)], offset)
		if err != nil {
			return n, err
		}
	}
	inTail := min(max(offset-s.written, 0), int64(len(s.tail)))
	n += copy(into[n:], s.tail[inTail:])
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// Close releases the space, and leaves the store empty.
func (s *Store) Close() {
	if s.file != nil {
		Discard(s.file)
	}
	*s = Store{}
}
