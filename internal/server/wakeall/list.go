// Package wakeall can wake what the loop put to sleep when the loop and its log are gone. It needs
// only three small files in the data folder: the list of those hosts, the drained ones, and the order to wake them.
//
// The loop writes the list and then looks for an order. Wake-all writes the order and then reads
// the list. So whichever comes first, no host is switched off without wake-all knowing of it.
package wakeall

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/knowledge"
)

// listEntry is what it takes to wake a host with no knowledge base.
type listEntry struct {
	// Sequence is that of the action which switched it off, if this process sent it.
	Sequence uint64            `json:"sequence,omitempty"`
	Boot     knowledge.Seconds `json:"boot_s,omitempty"`
	// StopsBy is when its shutdown should have ended, until it has been seen off. Before then it
	// may take a power_on for needless, and go off afterwards.
	StopsBy time.Time `json:"stops_by,omitzero"`
	// ExpectedBy is the end of its stop time, counted from when its power_off was accepted. It takes
	// the place of StopsBy if the scheduler has missed the host.
	ExpectedBy time.Time `json:"expected_by,omitzero"`
	// LastChange is, by the log's clock, the last change that the loop knew of when it listed the
	// host. A log that shows the host on and has no later change has lost records.
	LastChange time.Time `json:"last_change,omitzero"`
	// Drained says why it is not to be woken, once someone else has taken it out of service.
	Drained string `json:"drained,omitempty"`

	// onlyMarked says that just its scheduler's mark names the host, so nothing says when its shutdown ends.
	onlyMarked bool
}

// list is by host.
type list map[string]listEntry

func (l list) has(host string) bool {
	_, listed := l[host]
	return listed
}

// stopping returns the hosts that may still be shutting down, and when the last should have done.
func (l list) stopping(now time.Time) (hosts list, until time.Time) {
	hosts = list{}
	for name, entry := range l {
		if entry.StopsBy.After(now) {
			hosts[name] = entry
			if entry.StopsBy.After(until) {
				until = entry.StopsBy
			}
		}
	}
	return hosts, until
}

func drainedReason(labels map[string]string) string {
	reason, drained := labels[knowledge.LabelDrained]
	if !drained {
		return ""
	}
	return fmt.Sprintf("someone else drained it (%.200q)", reason)
}

func listFile(dataDir string) string  { return filepath.Join(dataDir, "asleep.json") }
func orderFile(dataDir string) string { return filepath.Join(dataDir, "wake-all.json") }

// readList returns what it could read, even with an error.
func readList(dataDir string) (list, error) {
	var hosts list
	err := statefile.Read(listFile(dataDir), &hosts)
	if hosts == nil {
		hosts = list{}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return hosts, nil
	}
	return hosts, err
}
