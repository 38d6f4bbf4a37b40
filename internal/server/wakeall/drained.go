package wakeall

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/knowledge"
)

// drainedHosts says, by host, who has ordered its drain and why. Wake-all neither wakes nor uncordons
// these hosts, since someone may be working on them.
type drainedHosts map[string]string

func drainedFile(dataDir string) string { return filepath.Join(dataDir, "drained.json") }

func readDrained(dataDir string) (drainedHosts, error) {
	var hosts drainedHosts
	err := statefile.Read(drainedFile(dataDir), &hosts)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return hosts, err
}

// DrainedBy says why wake-all leaves a host alone that has a drain.
func DrainedBy(drain *knowledge.HostOrder) string { return "it was drained" + drain.Signature() }

// updateDrained writes down the drains that stand, for a wake-all that cannot ask the loop.
func (l *SleepList) updateDrained() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	drained := drainedHosts{}
	l.inspect(func(view *knowledge.View) {
		for order := range view.HostOrders() {
			if order.Order == knowledge.OrderDrain && order.InForce() {
				drained[order.Host] = DrainedBy(order)
			}
		}
	})
	if maps.Equal(drained, l.drained) {
		return nil
	}
	if err := statefile.Write(drainedFile(l.dataDir), drained); err != nil {
		return err
	}
	l.drained = drained
	return nil
}
