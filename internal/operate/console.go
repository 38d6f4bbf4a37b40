// Package operate is what an operator can see of a running loop and tell it, whatever carries the
// question. docs/operating.md describes it.
package operate

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/meter"
	"github.com/mapek-project/mapek/internal/statefile"
	"github.com/mapek-project/mapek/internal/whatif"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Errors for [errors.Is], beside those of the loop.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// refusal is an error of some sort that has its own wording.
type refusal struct {
	error
	sort error
}

func (r refusal) Is(target error) bool { return target == r.sort }

// keptActions bounds the latest actions that a status lists.
const keptActions = 20

// Console answers for one loop. It hears records from the loop's start on, and the methods that
// ask the loop need [Console.Attach] first. It is safe for concurrent use.
type Console struct {
	live *loop.Live
	// savingsFile is empty if savings are not kept across restarts.
	savingsFile string
	estimator   whatif.Estimator

	mu       sync.Mutex
	savings  *meter.Savings
	trials   *meter.Trials
	accuracy Accuracy
	// latest holds the last change of each action on each subject, oldest first.
	latest []knowledge.Decision
}

// New returns a console that keeps its savings in a folder, unless that is empty.
func New(dataDir string) (*Console, error) {
	c := &Console{savings: meter.NewSavings(time.Now().UTC())}
	c.trials = meter.NewTrials(c.accuracy.add)
	if dataDir != "" {
		c.savingsFile = filepath.Join(dataDir, "savings.json")
		if err := statefile.Read(c.savingsFile, c.savings); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return c, nil
}

// Attach hands over the loop once it has started.
func (c *Console) Attach(live *loop.Live) { c.live = live }

// Hear takes the next record of the log.
func (c *Console) Hear(record knowledge.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trials.Hear(record)
	if action, _ := record.Decision(); action.Kind == knowledge.KindAction {
		c.latest = slices.DeleteFunc(c.latest, func(d knowledge.Decision) bool { return d.Name == action.Name && d.Subject == action.Subject })
		c.latest = append(c.latest[max(len(c.latest)+1-keptActions, 0):], action)
	}
}

// CountSavings adds the time since it was last called. Call it every few seconds.
func (c *Console) CountSavings() {
	c.live.Inspect(func(view *knowledge.View) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.savings.Look(view, time.Now())
	})
}

// KeepSavings writes the savings to the data folder.
func (c *Console) KeepSavings() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.savingsFile == "" || len(c.savings.List())+len(c.savings.Idle) == 0 {
		return nil
	}
	return statefile.Write(c.savingsFile, c.savings)
}

// Accuracy says how far predictions are from meters.
type Accuracy struct {
	// Plans counts those measured since this start. The two sums are of sizes, so that errors in
	// opposite directions do not cancel out.
	Plans     int     `json:"plans_measured"`
	Predicted float64 `json:"predicted_kwh"`
	Error     float64 `json:"error_kwh"`
	// Model is [meter.ModelError].
	Model *float64 `json:"power_model_error,omitempty"`
}

func (a *Accuracy) add(trial meter.Trial) {
	if trial.Measured != nil {
		a.Plans++
		a.Predicted += math.Abs(trial.Predicted)
		a.Error += math.Abs(*trial.Measured - trial.Predicted)
	}
}
