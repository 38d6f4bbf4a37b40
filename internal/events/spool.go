package events

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/mapek-project/mapek/internal/base/scratch"
)

// Spool keeps in the temporary folder what the pipes among one list of paths gave. The zero Spool is empty.
type Spool struct {
	// copies are by the path's index in the list.
	copies map[int]*os.File
}

// content reads a pipe to its end the first time that it is asked for.
func (s *Spool) content(ctx context.Context, index int, open func() (io.ReadCloser, error)) (io.Reader, error) {
	if file := s.copies[index]; file != nil {
		_, err := file.Seek(0, io.SeekStart)
		return file, err
	}
	file, err := scratch.Create()
	if err != nil {
		return nil, err
	}
	pipe := detach(ctx, open)
	_, err = io.Copy(file, pipe)
	err = errors.Join(err, pipe.Close())
	if err != nil {
		scratch.Discard(file)
		return nil, err
	}
	if s.copies == nil {
		s.copies = map[int]*os.File{}
	}
	s.copies[index] = file
	return s.content(ctx, index, open)
}

// Close releases the space.
func (s *Spool) Close() {
	for _, file := range s.copies {
		scratch.Discard(file)
	}
}
