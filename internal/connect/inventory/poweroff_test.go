package inventory

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

var errHungUp = errors.New("the connection was closed")

func TestANodeThatGoesDownAfterAFailedPowerOffGetsNoWorkAndIsWokenLater(t *testing.T) {
	r := newRoom(t, "n1", "n2")
	r.tasks, r.cutFails = []connector.Task{pinned("db", "n1")}, errHungUp
	r.start(rules.Energy())
	r.await("its uncordon is put off", func(view *knowledge.View) bool {
		for step := range view.Unfinished() {
			if action := view.Action(step.ID); action != nil && strings.Contains(action.Reason, "may be shutting down") {
				return true
			}
		}
		return false
	})
	r.with(func() { r.nodes["n2"].State, r.power["n2"] = knowledge.HostOff, knowledge.HostOff })
	r.awaitState("n2", knowledge.HostOff)

	job := pinned("job", "")
	job.State, job.Labels = knowledge.TaskWaiting, nil
	r.with(func() { r.tasks = append(r.tasks, job) })
	r.await("the job runs", func(view *knowledge.View) bool { return view.Task("job") != nil && view.Task("job").Host == "n2" })
	assert.Equal(t, []string{"cordon n2", "power_off n2", "power_on n2", "uncordon n2", "place job"}, slices.Compact(r.sent()))
}

func TestHowLongACordonOutlastsAFailedPowerOff(t *testing.T) {
	unsent := connector.Unsent(errHungUp)
	for name, c := range map[string]struct {
		attempts []error
		restarts bool
		want     time.Duration
	}{
		"its effect is unknown":         {attempts: []error{errHungUp}, want: 30 * time.Minute},
		"the loop has restarted since":  {attempts: []error{errHungUp}, restarts: true, want: 30 * time.Minute},
		"it was never sent":             {attempts: []error{unsent, unsent}},
		"only the retry was never sent": {attempts: []error{errHungUp, unsent}, want: 30 * time.Minute},
		"the retry worked":              {attempts: []error{errHungUp, nil}},
	} {
		t.Run(name, func(t *testing.T) {
			r, view := newRoom(t, "n1"), knowledge.NewView()
			open := func() *Inventory {
				s := r.inventory()
				s.Join(func(_ context.Context, look func(*knowledge.View)) error { look(view); return nil })
				return s
			}
			s := open()
			do := func(name string) error {
				effector, _ := s.Performer(name)
				return effector.Dispatcher.Dispatch(t.Context(), &knowledge.Action{Header: knowledge.Header{Name: name, Subject: "n1"}})
			}
			synctest.Test(t, func(t *testing.T) {
				view.Apply(knowledge.Record{Time: time.Now(), Body: &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "n1", State: knowledge.HostOn}}}})
				require.NoError(t, do(knowledge.DoCordon))
				for _, r.cutFails = range c.attempts {
					require.ErrorIs(t, do(knowledge.DoPowerOff), r.cutFails)
				}
				failed := knowledge.Header{Name: knowledge.DoPowerOff, Subject: "n1", State: knowledge.Failed}
				view.Apply(knowledge.Record{Time: time.Now(), Body: &knowledge.Action{Header: failed, Attempt: len(c.attempts)}})
				if c.restarts {
					s = open()
				}
				began := time.Now()
				for do(knowledge.DoUncordon) != nil {
					time.Sleep(time.Second)
				}
				assert.Equal(t, c.want, time.Since(began))
			})
		})
	}
}

// afterWakeAll is the sleep list of a loop that wake-all has paused.
type afterWakeAll struct{ noSleepList }

func (afterWakeAll) OrderLogged() bool { return true }

func TestAnOperatorMayHaveANodeSwitchedOffAfterWakeAll(t *testing.T) {
	r := newRoom(t, "n1", "n2")
	r.sleepList = afterWakeAll{}
	r.start(noRules(t))
	r.awaitState("n1", knowledge.HostOn)
	r.awaitState("n2", knowledge.HostOn)
	require.NoError(t, r.live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderWakeAll}))
	test := knowledge.Command{Order: knowledge.OrderPowerTest, Hosts: []string{"n2"}}
	require.NoError(t, r.live.Command(t.Context(), test))
	r.await("the test has passed", func(view *knowledge.View) bool {
		orders := view.Host("n2").Orders
		return len(orders) == 1 && orders[0].State == knowledge.Done
	})
	assert.Equal(t, []string{"cordon n2", "power_off n2", "power_on n2", "uncordon n2"}, slices.Compact(r.sent()))
}

// stepList is a sleep list whose calls are steps too. A step that fails stands for a waiting order.
type stepList struct{ *room }

func (l stepList) OrderWaiting() bool { return l.guard("order") != nil }
func (l stepList) OrderLogged() bool  { return false }

func (l stepList) Add(*knowledge.Action) (func(bool), error) {
	return func(bool) { _ = l.guard("sent") }, l.guard("list")
}

func TestEachGuardOfAPowerOffStopsTheStepsAfterIt(t *testing.T) {
	whole := []string{"list", "order", "prepare", "shutdown", "prepare", "hard off", "finish true", "finish true", "sent"}
	for name, c := range map[string]struct {
		// passed is how many steps come before the one that fails.
		passed    int
		cleanup   []string
		want      string
		permanent bool
	}{
		"the list cannot be written":   {0, nil, "cannot be written", false},
		"wake-all has been ordered":    {1, nil, "all hosts are to be woken", true},
		"the scheduler does not agree": {2, nil, "it holds a job", false},
		"the node has got work since":  {4, []string{"finish false"}, "within 1m0s, and the hard off failed: it holds a job", true},
		"the hard off fails":           {5, []string{"finish false", "finish false"}, "the hard off failed", true},
		"nothing fails":                {passed: len(whole)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoom(t, "n1")
			r.cutFails = connector.StillOnError{Limit: time.Minute}
			var steps []string
			r.onCall = func(string) { steps = append(steps, "shutdown") }
			r.onGuard = func(step string) error {
				steps = append(steps, step)
				if len(steps) == c.passed+1 {
					return errors.New("it holds a job")
				}
				return nil
			}
			inv := r.inventory()
			inv.SetSleepList(stepList{r})
			effector, _ := inv.Performer(knowledge.DoPowerOff)

			err := effector.Dispatcher.Dispatch(t.Context(), &knowledge.Action{Header: knowledge.Header{Name: knowledge.DoPowerOff, Subject: "n1"}})
			if c.want == "" {
				require.NoError(t, err)
				assert.Equal(t, whole, steps)
				return
			}
			require.ErrorContains(t, err, c.want)
			assert.Equal(t, c.permanent, errors.Is(err, loop.ErrPermanent))
			assert.Equal(t, slices.Concat(whole[:c.passed+1], c.cleanup), steps)
		})
	}
}

func TestAnUncordonThatCrossesTheNewsOfTheShutdownIsNotSent(t *testing.T) {
	r, view := newRoom(t, "n1"), knowledge.NewView()
	inv := r.inventory()
	inv.Join(func(_ context.Context, look func(*knowledge.View)) error { look(view); return nil })
	for _, body := range []knowledge.Body{
		&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "n1", State: knowledge.HostOn}}},
		&knowledge.Action{Header: knowledge.Header{Name: knowledge.DoPowerOff, Subject: "n1", State: knowledge.Failed}, Attempt: 1},
		&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "n1", State: knowledge.HostOff}}},
	} {
		view.Apply(knowledge.Record{Time: time.Now(), Body: body})
	}
	effector, _ := inv.Performer(knowledge.DoUncordon)
	err := effector.Dispatcher.Dispatch(t.Context(), &knowledge.Action{Header: knowledge.Header{Name: knowledge.DoUncordon, Subject: "n1"}})
	require.ErrorContains(t, err, "stays cordoned")
	assert.Empty(t, r.sent())
}
