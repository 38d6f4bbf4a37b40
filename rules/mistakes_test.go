package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/rules"
)

func mistakesIn(t *testing.T, text string) rules.Mistakes {
	t.Helper()
	_, err := parse(text)
	var mistakes rules.Mistakes
	require.ErrorAs(t, err, &mistakes)
	return mistakes
}

func TestOneSlipIsOneMistake(t *testing.T) {
	const when, hold, steps = `when: avg(data.value, "10m") < params.low`, "for: ${params.hold}", "    steps:\n"
	for _, test := range []struct{ old, slip, place, message string }{
		{"version: 1", "version: 2\npolicies: []", "1:10", `version "2" is not supported`},
		{"unused: 1", "unused: null", "2:", `param "unused" needs a value`},
		{"value: number", "value: float", "4:22", `no field type "float"`},
		{"events:", "events:\n  mapek.load: {a: number}", "4:3", "are built in"},
		{"on: cpu_usage", "on: load", "7:9", `symptom "low_cpu": no event type "load" is declared (try "mapek.load")`},
		{"on: cpu_usage", "on: cpu_usgae", "7:9", `symptom "low_cpu": no event type "cpu_usgae" is declared (try "cpu_usage")`},
		{when, "when: data.vaule < 10", "8:", `"vaule"`},
		{when, "when: laod < 10", "8:11", "laod"},
		{when, "when: data.value + 1", "8:", `symptom "low_cpu"`},
		{when, "when: !(data.value > 1)", "8:11", "single quotes"},
		{when, "when: data.value > 1 ? true : false", "8:11", "single quotes"},
		{when, "when: all([1], # > 1)", "8:11", "single quotes"},
		{when, `when: avg(data.value, “10m”) < 1`, "8:27", "curly"},
		{when, "whne: data.value < 1", "8:5", `(try "when")`},
		{when, "description: none", "6:5", "needs when"},
		{hold, "for: 10", "9:10", "for: "},
		{hold, "for: -5m", "9:10", "for"},
		{hold, "for: ${params.hlod}", "9:10", `no param "hlod" (try "hold")`},
		{hold, "for: ${data.value}", "9:10", "only ${params.NAME}"},
		{hold, "stale_after: 0s", "9:18", "stale_after"},
		{"name: silent", "name: low_cpu", "11:11", `already a symptom named "low_cpu", at cpu.yaml:6`},
		{"name: silent", `name: ""`, "11:11", "cannot be empty"},
		{"absent: 1d", "absent: 1d\n    when: 'true'", "14:11", "does not go with absent"},
		{"on: low_cpu", "on: cpu_usage", "16:9", `"cpu_usage" is an event type, but a request is on a symptom`},
		{`subject != "login1"`, `avg(data.value, "1m") > 1`, "17:11", "window"},
		{"repeat: 5m", "repeat: 5ms", "19:13", "at least 1s"},
		{"on: tell_owner", "on: tell_onwer", "22:9", `(try "tell_owner")`},
		{steps, "    strategy: a\n" + steps, "23:15", "both steps and a strategy"},
		{steps, "    with: {a: 1}\n" + steps, "23:11", "inside a step"},
		{steps, "    steps: []\n  - name: b\n    on: tell_owner\n" + steps, "23:12", "from 1 to"},
		{steps, "    strategy: a\n  - name: b\n    on: tell_owner\n" + steps, "23:15", "needs a goal"},
		{"do: notify", "do: notify\n        after: [later]", "25:17", `no step above this one is named "later"`},
		{"do: notify", "subject: a", "24:9", `needs the key "do"`},
		{"${subject}", "${subjcet}", "25:25", "subjcet"},
		{`"${params.high}"`, `["${subjcet}"]`, "25:", `(try "subject")`},
		{`"${params.high}"`, `${params.high}`, "25:", "in quotes"},
		{cpuRules, "# nothing\n", "1:1", "is empty"},
	} {
		t.Run(test.slip, func(t *testing.T) {
			require.Contains(t, cpuRules, test.old)
			mistakes := mistakesIn(t, strings.Replace(cpuRules, test.old, test.slip, 1))
			assert.Len(t, mistakes, 1)
			assert.Contains(t, mistakes[0].String(), "cpu.yaml:"+test.place)
			assert.Contains(t, mistakes[0].Message, test.message)
		})
	}
}

func TestEveryMistakeIsListedInTheOrderOfTheFile(t *testing.T) {
	mistakes := mistakesIn(t, strings.NewReplacer(
		"params.low", "params.lwo or data.laod > 1", "absent: 1d", "absent: 1 day", `subject != "login1"`, "!true",
		"cooldown", "cool_down", "${subject}", "${data.host}",
	).Replace(cpuRules))
	var lines []int
	for _, mistake := range mistakes {
		lines = append(lines, mistake.Line)
	}
	assert.Equal(t, []int{8, 8, 13, 17, 18, 25}, lines, mistakes.Error())
	assert.Equal(t, "    absent: 1 day", mistakes[2].SourceLine)
}

func TestParamsCannotBlowUpARuleSet(t *testing.T) {
	text := strings.Replace(cpuRules, "unused: 1", "big: "+strings.Repeat("x", 100_000), 1)
	text = strings.Replace(text, "30m", strings.Repeat("${params.big}", 1000), 1)
	assert.ErrorContains(t, mistakesIn(t, text), "larger than the limit")
}
