package nodeagent

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"github.com/mapek-project/mapek/internal/base/statefile"
)

// state is what the agent owes the machine. Its file exists for as long as anything is owed.
type state struct {
	path  string
	Boot  string   `json:"boot_id"`
	Found settings `json:"found"`
}

// loadState leaves out what was found before a boot, which has set everything anew.
func loadState(path, boot string) (*state, error) {
	s := &state{path: path}
	if err := statefile.Read(path, s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the settings to restore: %w", err)
	}
	if s.Boot != boot {
		s.Boot, s.Found = boot, nil
	}
	return s, nil
}

// remember puts on disk what the targets are about to change for the first time.
func (s *state) remember(policies []policy, targets settings) error {
	found := settings{}
	maps.Copy(found, s.Found)
	for _, p := range policies {
		if owed := p.original(s.Found).lostTo(targets[p.name].over(s.Found[p.name])); owed != (setting{}) {
			found[p.name] = owed
		}
	}
	if maps.Equal(found, s.Found) {
		return nil
	}
	return s.keep(found)
}

func (s *state) keep(found settings) (err error) {
	if len(found) > 0 {
		err = statefile.Write(s.path, state{Boot: s.Boot, Found: found})
	} else {
		err = os.Remove(s.path)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return fmt.Errorf("save the settings to restore: %w", err)
	}
	s.Found = found
	return nil
}
