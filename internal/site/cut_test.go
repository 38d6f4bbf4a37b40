package site

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connector"
	"github.com/mapek-project/mapek/knowledge"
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
		want     time.Duration
	}{
		"its effect is unknown":         {[]error{errHungUp}, unnoticedFor},
		"it was never sent":             {[]error{unsent}, 0},
		"only the retry was never sent": {[]error{errHungUp, unsent}, unnoticedFor},
		"the retry worked":              {[]error{errHungUp, nil}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoom(t, "n1")
			s := r.site()
			synctest.Test(t, func(t *testing.T) {
				do := func(name string) error {
					effector, _ := s.Performer(name)
					return effector.Dispatcher.Dispatch(t.Context(), &knowledge.Action{Header: knowledge.Header{Name: name, Subject: "n1"}})
				}
				for _, r.cutFails = range c.attempts {
					require.ErrorIs(t, do(knowledge.DoPowerOff), r.cutFails)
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
