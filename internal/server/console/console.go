// Package console is what an operator can see of a running loop and tell it, whatever carries the
// question. docs/guides/operating.md describes it.
package console

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/inspect/keepon"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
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

// powerFile is in the data folder, and holds the history of power.
const powerFile = "power.json"

// Files names what a console keeps in the data folder, which the log could not bring back. While
// the loop runs, they must be read in this order.
func Files() []string { return []string{savings.File, savings.ClosedFile, powerFile, switchesFile} }

// Console answers for one loop. It hears records from the loop's start on, and the methods that
// ask the loop need [Console.Attach] first. It is safe for concurrent use.
type Console struct {
	live *loop.Live
	now  func() time.Time
	// dataDir is empty if nothing is kept across restarts.
	dataDir   string
	estimator wouldsave.Estimator
	journal   journal
	glances   glances
	compiled  compiled
	ranking   costly[[]keepon.Entry]
	short     costly[[]string]
	switches  keptSwitches
	effort    effort
	// keeping is held while the savings are written, so that an older draft cannot follow a newer one.
	keeping sync.Mutex

	mu       sync.Mutex
	savings  *savings.Savings
	history  savings.History
	draw     savings.Draw
	trials   *savings.Trials
	tried    lastOf[knowledge.ID, savings.Trial]
	accuracy Accuracy
	// refusals holds why the planner last declined a plan for each subject. It is "" once it has made one.
	refusals lastOf[string, string]
	// claims holds the answers to plans that are on their way to the executor.
	claims map[knowledge.ID]claim
	// latest holds the last change of each action on each subject, oldest first.
	latest []knowledge.Decision
}

// New returns a console on the loop's clock. It keeps its savings and the history of power in a
// folder, unless that is empty.
func New(dataDir string, clock func() time.Time) (*Console, error) {
	c := &Console{dataDir: dataDir, now: func() time.Time { return clock().UTC() }}
	c.effort = defaultEffort
	c.claims = map[knowledge.ID]claim{}
	c.estimator.Defaults = config.DefaultSafety()
	c.savings = savings.NewSavings(c.now())
	c.trials = savings.NewTrials(func(trial savings.Trial) {
		c.accuracy.add(trial)
		c.tried.put(trial.Plan, trial)
	})
	if dataDir == "" {
		return c, nil
	}
	stored, err := savings.Open(dataDir, c.now())
	if err != nil {
		return nil, err
	}
	c.savings = stored
	kept := map[string]any{powerFile: &c.history, switchesFile: &c.switches.book}
	for name, content := range kept {
		if err := statefile.Read(filepath.Join(dataDir, name), content); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return c, nil
}

// Attach hands over the loop once it has started.
func (c *Console) Attach(live *loop.Live) { c.live = live }

// Hear takes the next record of the log.
func (c *Console) Hear(record knowledge.Record) {
	c.switches.hear(record)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.savings.Hear(record)
	c.trials.Hear(record)
	action, decides := record.Entry()
	if decides {
		c.journal.heard.Store(record.Position)
	}
	if action.Kind == knowledge.KindPlan {
		c.noteAnswer(action)
		c.endClaim(action)
	}
	if action.Kind == knowledge.KindAction {
		c.latest = slices.DeleteFunc(c.latest, func(d knowledge.Decision) bool { return d.Name == action.Name && d.Subject == action.Subject })
		c.latest = append(c.latest[max(len(c.latest)+1-keptActions, 0):], action)
	}
}

// CountSavings adds the time since it was last called. Call it every few seconds.
func (c *Console) CountSavings() {
	c.live.Inspect(func(view *knowledge.View) {
		c.mu.Lock()
		defer c.mu.Unlock()
		now := c.now()
		c.savings.Look(view, now)
		c.draw = c.savings.Draw(view, now)
		c.history.Look(c.draw, now)
	})
}

// KeepSavings writes the savings, the history of power and why each host was last switched to the data folder.
func (c *Console) KeepSavings() error {
	files, err := c.files()
	for name, content := range files {
		err = errors.Join(err, statefile.Write(filepath.Join(c.dataDir, name), content))
	}
	return errors.Join(err, c.keepLedger(), c.keepSwitches())
}

// files returns those that have anything to keep, so that the loop need not wait for the disk.
func (c *Console) files() (files map[string]json.RawMessage, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files = map[string]json.RawMessage{}
	if c.dataDir != "" && len(c.history.Points) > 0 {
		files[powerFile], err = json.Marshal(&c.history)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Power returns the cluster's draw at the last count, and over a period.
func (c *Console) Power(period savings.Period) (savings.Draw, []savings.Point) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.draw, c.history.Over(period, c.now())
}

// Accuracy says how far predictions are from meters.
type Accuracy struct {
	// Plans counts those measured since this start. The two sums are of sizes, so that errors in
	// opposite directions do not cancel out.
	Plans     int     `json:"plans_measured"`
	Predicted float64 `json:"predicted_kwh"`
	Error     float64 `json:"error_kwh"`
	// Model is [savings.ModelError].
	Model *float64 `json:"power_model_error,omitempty"`
}

func (a *Accuracy) add(trial savings.Trial) {
	if trial.Measured != nil {
		a.Plans++
		a.Predicted += math.Abs(trial.Predicted)
		a.Error += math.Abs(*trial.Measured - trial.Predicted)
	}
}
