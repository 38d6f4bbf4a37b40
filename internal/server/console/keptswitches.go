package console

import (
	"encoding/json"
	"path/filepath"
	"sync"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
)

// keptSwitches is the [switchBook] that hears the running loop, and lasts in the data folder.
type keptSwitches struct {
	mu   sync.Mutex
	book switchBook
	// written is the book's count of changes when it was last written.
	written uint64
}

func (k *keptSwitches) hear(record knowledge.Record) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.book.hear(record)
}

// last returns a host's last switch, or the one that was read from the log if that says more. It does
// after a crash or an upgrade, and for a plan that was made before a restart and carried out after it.
func (k *keptSwitches) last(host string, logged powerSwitch) powerSwitch {
	k.mu.Lock()
	defer k.mu.Unlock()
	kept := k.book.last(host)
	if logged.Time.After(kept.Time) || logged.PlanID == kept.PlanID && kept.plan == nil {
		return logged
	}
	return kept
}

// chain returns the states of a plan that was the last to switch some host, or nil.
func (k *keptSwitches) chain(fits func(knowledge.ID) bool) (chain []explain.Link) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, state := range k.book.plan(fits) {
		chain = append(chain, explain.Link{Decision: state})
	}
	return chain
}

// keepSwitches writes the book to the data folder, if it has changed.
func (c *Console) keepSwitches() error {
	k := &c.switches
	c.live.Inspect(func(view *knowledge.View) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.book.forgetAllBut(view)
	})
	if c.dataDir == "" {
		return nil
	}
	content, changes, err := k.unwritten()
	if content == nil {
		return err
	}
	if err := statefile.Write(filepath.Join(c.dataDir, switchesFile), content); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.written = changes
	return nil
}

// unwritten returns the book's content and its count of changes, or nil if the file is up to date.
func (k *keptSwitches) unwritten() (content json.RawMessage, changes uint64, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.book.changes == k.written {
		return nil, 0, nil
	}
	content, err = json.Marshal(&k.book)
	return content, k.book.changes, err
}
