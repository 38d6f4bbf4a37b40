// Package rescue can wake what the loop put to sleep when the loop and its log are gone. It needs
// only two small files in the data folder: the list of those hosts, and the order to wake them.
//
// The loop writes the list and then looks for an order. A rescue writes the order and then reads
// the list. So whichever comes first, no host is switched off without the rescue knowing of it.
package rescue

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/mapek-project/mapek/internal/statefile"
	"github.com/mapek-project/mapek/knowledge"
)

// sleeper is what it takes to wake a host with no knowledge base.
type sleeper struct {
	// Sequence is that of the action which switched it off, if this process sent it.
	Sequence uint64            `json:"sequence,omitempty"`
	Boot     knowledge.Seconds `json:"boot_s,omitempty"`
}

// list is by host.
type list map[string]sleeper

func listFile(dataDir string) string  { return filepath.Join(dataDir, "asleep.json") }
func orderFile(dataDir string) string { return filepath.Join(dataDir, "wake-all.json") }

func readList(dataDir string) (list, error) {
	hosts := list{}
	if err := statefile.Read(listFile(dataDir), &hosts); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return hosts, nil
}
