//go:build bed

// Package machine tests the real program on an operating system that shuts down and boots.
package machine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/guest"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	pressed = "the power button was pressed"
	often   = "every: 2s"
)

func TestAnIdleMachineShutsDownAndBootsForAJob(t *testing.T) {
	t.Parallel()
	sleepAndWake(t, durations{every: often})
}

func TestSlowAnIdleMachineWithTheDefaultDurations(t *testing.T) {
	t.Parallel()
	sleepAndWake(t, durations{})
}

func sleepAndWake(t *testing.T, short durations) {
	machine := guest.Boot(t)
	s := newSite(t, machine, short)
	s.await(knowledge.DoPowerOff, knowledge.Done)
	assert.False(t, machine.Running())
	assert.Regexp(t, "(?s)"+pressed+".*"+guest.PoweredDown, machine.Console())
	assert.Contains(t, machine.Slurm("StateComplete"), "drain")
	assert.Equal(t, "mapek: saving power", machine.Slurm("Reason"))
	assert.Equal(t, []string{machine.Name}, s.status().Asleep)
	rig.Await(t, "a saving is booked", func() bool { return len(s.status().Savings) > 0 })

	job := s.submit()
	s.await(knowledge.DoUncordon, knowledge.Done)
	rig.Await(t, "the loop reads the agent again", func() bool {
		metrics, _ := s.Get("/metrics")
		return strings.Contains(string(metrics), `mapek_sensor_up{sensor="agents"} 1`)
	})
	awaitFullLoad(t, machine)
	assert.Equal(t, []string{"cordon", "power_off", "power_on", "uncordon"}, s.done())
	assert.Empty(t, s.status().Asleep)
	boots := s.boots()
	require.Len(t, boots, 2)
	assert.Equal(t, boots[1], s.finish(job))
	s.Mapek(0, "verify", "--data", "data")
}

// awaitFullLoad starts a loop that has only the agent, since one with a scheduler takes its loads from that.
func awaitFullLoad(t *testing.T, machine *guest.Machine) {
	t.Helper()
	starting.Lock()
	defer starting.Unlock()
	o := rig.New(t)
	const config = "connectors: [{name: agents, hosts: [%s], %s, agent: %s}]\n"
	o.Write("mapek.yaml", fmt.Sprintf(config, machine.Name, often, agentSettings(t)))
	o.Start("--config", "mapek.yaml")
	rig.Await(t, "the agent reports the job's load", func() bool {
		events, _ := o.Get("/v1/events")
		for line := range bytes.Lines(events) {
			var event struct {
				Type string             `json:"type"`
				Data knowledge.LoadFact `json:"data"`
			}
			require.NoError(t, json.Unmarshal(line, &event))
			if event.Type == "mapek.load" && event.Data.Percent > 90 {
				return true
			}
		}
		return false
	})
}

func TestAMachineThatIgnoresItsButtonGoesBackIntoService(t *testing.T) {
	t.Parallel()
	short := durations{every: often, shutdownLimit: "shutdown_limit: 10s", doubt: "power_off_doubt: 15s"}
	ignoreTheButton(t, short, 15*time.Second)
}

func TestSlowAMachineThatIgnoresItsButtonWithTheDefaultDurations(t *testing.T) {
	t.Parallel()
	ignoreTheButton(t, durations{}, 30*time.Minute)
}

func ignoreTheButton(t *testing.T, short durations, doubt time.Duration) {
	machine := guest.Boot(t, "button=ignored")
	s := newSite(t, machine, short)
	rig.AwaitWithin(t, guest.BootPatience, pressed, func() bool { return strings.Contains(machine.Console(), pressed) })
	job := s.submit()
	failed := s.await(knowledge.DoPowerOff, knowledge.Failed)
	assert.Contains(t, failed.Reason, "after it was asked to shut down")

	time.Sleep(time.Until(failed.Time.Add(doubt)))
	reopened := s.await(knowledge.DoUncordon, knowledge.Done)
	assert.GreaterOrEqual(t, reopened.Time.Sub(failed.Time), doubt, "it might have gone off under the job")
	rig.Await(t, "the job runs", func() bool { return s.jobState() == "RUNNING" })
	assert.Equal(t, []string{"cordon", "uncordon"}, s.done())
	assert.Equal(t, 1, strings.Count(machine.Console(), pressed))
	assert.Empty(t, s.status().Asleep)
	assert.Empty(t, s.status().Savings)
	boots := s.boots()
	assert.Equal(t, []string{s.finish(job)}, boots)
	s.Mapek(0, "verify", "--data", "data")
}
