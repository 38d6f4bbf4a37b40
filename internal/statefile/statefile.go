// Package statefile keeps small JSON files in the data folder. They are what must stay readable
// when the log is not.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Format is the version of these files.
const Format = 1

type envelope struct {
	Format  int             `json:"format"`
	Content json.RawMessage `json:"content"`
}

// Read fills content from a file. If there is none, the error is [fs.ErrNotExist].
func Read(path string, content any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stored envelope
	if err = json.Unmarshal(text, &stored); err == nil && stored.Format > Format {
		return fmt.Errorf("%s has format %d, and this version reads up to %d: run the version that wrote it", path, stored.Format, Format)
	}
	if err == nil {
		err = json.Unmarshal(stored.Content, content)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// Write stores content by [Replace].
func Write(path string, content any) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	if text, err = json.Marshal(envelope{Format, text}); err != nil {
		return err
	}
	return Replace(path, append(text, '\n'))
}

// Replace replaces a file, all or nothing, and returns once that would survive a power cut.
// Root gives the file to the folder's owner, whose loop must be able to read it.
func Replace(path string, text []byte) error {
	folder := filepath.Dir(path)
	draft, err := os.CreateTemp(folder, "."+filepath.Base(path))
	if err != nil {
		return err
	}
	if uid, gid, foreign := foreignOwner(folder); foreign {
		_ = draft.Chown(uid, gid) // an order to wake counts even if it cannot be read
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	names, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(names.Sync(), names.Close())
}
