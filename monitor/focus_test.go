package monitor_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

const focusDeclarations = `events:
  cpu: {value: number, core: key}
  ping: {value: number}
topology: {b: {switch: a}, c: {switch: a}}
symptoms:
  - {name: high, on: cpu, when: data.value > 5, for: 20s}
  - {name: warm, on: cpu, when: 'avg(data.value, "1m") > 5'}
  - {name: down, on: ping, when: 'max(data.value, "30s") < 5'}
  - {name: mute, on: cpu, absent: 40s}
`

// focusExtras are rules by which subjects bear on one another, and some by which they do not.
var focusExtras = []string{
	"",
	"  - {name: rose, on: cpu, when: data.value > previous(data.value)}\n",
	"  - {name: both, on: cpu, when: data.value > latest.ping.value}\n",
	"  - {name: along, on: ping, when: 'firing(\"warm\", \"a\")'}\n",
	"  - {name: along, on: cpu, when: 'firing(\"high\", \"a\") && sum(data.value, \"2m\") > 9'}\n",
	"  - {name: loaded, on: cpu, when: 'avg(data.value, \"1m\") < host.load'}\n",
	"  - {name: gone, on: cpu, absent: 1m, expect: [a, z], let: {sum: 'sum(data.value, \"1m\")'}}\n",
	"masks: [{name: cut, on: down, through: switch}]\n",
	"masks: [{name: cut, on: mute, through: switch}]\n",
	"filters: [{name: quiet, on: cpu, when: 'firing(\"down\", \"c\")'}]\n",
}

// audit follows what a monitor says of the subject b.
type audit struct {
	*rig
	said []any
}

func newAudit(t require.TestingT, text string) *audit {
	a := &audit{rig: newRig(t, text)}
	a.out.Watched = map[string]bool{"b": true}
	a.out.OnVerdict = func(verdict knowledge.Verdict) {
		if verdict.Subject == "b" {
			a.said = append(a.said, verdict)
		}
	}
	return a
}

func (a *audit) follow(in knowledge.Record) error {
	a.view.Apply(in)
	a.out.Begin(in)
	err := a.Step(in, a.out)
	for _, record := range a.out.Records() {
		if symptom, ok := record.Body.(*knowledge.Symptom); ok && symptom.Subject == "b" {
			a.said = append(a.said, record)
		}
	}
	return err
}

// resumed returns an audit that goes on from a snapshot of this one.
func (a *audit) resumed(focused bool) *audit {
	next := newAudit(a.t, declarations)
	if focused {
		next.Focus(next.out.Watched)
	}
	view, err := a.view.Snapshot()
	require.NoError(a.t, err)
	require.NoError(a.t, next.view.Restore(view))
	state, err := a.Snapshot()
	require.NoError(a.t, err)
	require.NoError(a.t, next.Restore(state))
	return next
}

func drawFocusEvent(t *rapid.T) knowledge.Event {
	subject := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "subject")
	event := cpu(subject, float64(rapid.IntRange(0, 10).Draw(t, "value")))
	switch rapid.IntRange(0, 6).Draw(t, "type") {
	case 0, 1:
		event.Type = "ping"
	case 2:
		event.Type = knowledge.EventLoad
		event.Data[0].Name = "percent"
	case 3:
		event.Data = append(event.Data, knowledge.Field{Name: "core", Value: knowledge.String("1")})
	}
	return event
}

func TestAFocusChangesNothingForItsSubjects(t *testing.T) {
	for i, extra := range focusExtras {
		t.Run(fmt.Sprint("rules ", i), rapid.MakeCheck(func(t *rapid.T) {
			whole := newAudit(t, focusDeclarations+extra)
			on := knowledge.Data{{Name: "state", Value: knowledge.String("on")}}
			whole.send(0, knowledge.Event{Type: knowledge.EventHost, Subject: "b", Data: on})
			var focused *audit
			resumeAt := rapid.IntRange(0, 10).Draw(t, "snapshot")
			reloadAt := rapid.IntRange(0, 60).Draw(t, "reload")
			now := 0
			for step := range 25 {
				if step == resumeAt {
					focused = whole.resumed(true)
					whole = whole.resumed(false)
				}
				now += rapid.SampledFrom([]int{1, 10, 25, 1000}).Draw(t, "pause")
				in := knowledge.Record{Time: second(now)}
				in.Body = &knowledge.Events{Batch: rapid.SliceOfN(rapid.Custom(drawFocusEvent), 1, 5).Draw(t, "batch")}
				if step == reloadAt {
					in.Body = ruleSet(t, focusDeclarations+rapid.SampledFrom(focusExtras).Draw(t, "rules")).Record()
				}
				require.NoError(t, whole.follow(in))
				if focused == nil {
					continue
				}
				err := focused.follow(in)
				if errors.Is(err, monitor.ErrFocusLost) {
					return
				}
				require.NoError(t, err)
			}
			require.Equal(t, whole.said, focused.said)
		}))
	}
}

func TestAFocusKeepsNothingOfOtherSubjects(t *testing.T) {
	const request = "requests: [{name: look, on: high, when: 'firing(\"warm\") && host.load > 1'}]\n"
	whole := newAudit(t, focusDeclarations+request)
	whole.send(0, cpu("before", 9), cpu("b", 9))
	focused := whole.resumed(true)
	focused.send(30, cpu("after", 9), cpu("b", 9))
	focused.send(100)
	assert.Equal(t, []string{"30 high b firing", "70 mute b firing"}, focused.story)
	state, err := focused.Snapshot()
	require.NoError(t, err)
	keys := regexp.MustCompile(`"key":"[^"]*"`).FindAllString(string(state), -1)
	assert.Equal(t, []string{`"key":"b"`}, slices.Compact(keys))
}
