package events

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
)

const opening = `{"type":"t","subject":"s",`

var goodData = map[string]string{
	`"data":{"n":-1.5,"s":"x","b":true,"c":false}`:              `n=-1.5 s="x" b=true c=false`,
	`"data":{"n":1e3,"long":0.30000000000000004}`:               `n=1000 long=0.30000000000000004`,
	`"data":{"s":"\u00e9\n","gone":null}`:                       `s="é\n"`,
	`"data":{"list":[ 1, {"a" : null} ]}`:                       `list=[1,{"a":null}]`,
	`"data":12`:                                                 `value=12`,
	`"data":null`:                                               ``,
	`"data":{}`:                                                 ``,
	`"traceparent":"x","sequence":4,"id":7`:                     ``,
	`"data_base64":"aGk=","datacontenttype":"text/plain"`:       `value="hi"`,
	`"data_base64":"eyJhIjoxfQ==","datacontenttype":"a/b+json"`: `a=1`,
	`"data_base64":"/w=="`:                                      `value="/w=="`,
}

func TestDataBecomesFields(t *testing.T) {
	for members, want := range goodData {
		var event knowledge.Event
		require.NoError(t, newParser().parse([]byte(opening+members+"}"), &event), members)
		assert.Equal(t, want, event.Data.String(), members)
	}
}

var badEvents = map[string]string{
	`{"subject":"s"}`:                           `"type" is missing`,
	`{"type":"t"}`:                              `"subject" is missing`,
	`{"type":5,"subject":"s"}`:                  `"type": must be a string, not a number`,
	`[1]`:                                       `must be a JSON object`,
	opening + `"type":"u"}`:                     `"type": is given twice`,
	opening + `"x":1,"x":2}`:                    `"x": is given twice`,
	opening + `"data":{"a":1,"a":2}}`:           `"a": is given twice`,
	opening + `"data":{"a":{"b":1,"b":2}}}`:     `"b": is given twice`,
	opening + `"data":{"a":1e999}}`:             `too large`,
	opening + `"data":{"a":01}}`:                `not valid JSON`,
	opening + `"data":{"a":1.}}`:                `not valid JSON`,
	opening + `"data":{"a":NaN}}`:               `not valid JSON`,
	opening + `"data":{"a":1,}}`:                `not valid JSON`,
	opening + `"data":{"a":1}} x`:               `not valid JSON`,
	opening + `"data":{"a":1}`:                  `not valid JSON`,
	opening + `"time":"soon"}`:                  `"soon" is not a time`,
	opening + `"specversion":"0.3"}`:            `only 1.0`,
	opening + `"data":1,"data_base64":"aGk="}`:  `cannot have both`,
	opening + "\"data\":{\"a\":\"caf\xe9\"}}":   `not UTF-8`,
	opening + `"data_base64":"not base64 !!!"}`: `illegal base64`,
}

func TestBadEventsSayWhy(t *testing.T) {
	for text, want := range badEvents {
		assert.ErrorContains(t, newParser().parse([]byte(text), new(knowledge.Event)), want, text)
	}
}

func TestLimits(t *testing.T) {
	fields := func(n int) string {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(`"f%d":1`, i)
		}
		return `"data":{` + strings.Join(members, ",") + "}"
	}
	for limit, members := range map[int]func(int) string{
		MaxFields:   fields,
		MaxDepth:    func(n int) string { return `"data":` + strings.Repeat("[", n) + strings.Repeat("]", n) },
		MaxNameSize: func(n int) string { return `"id":"` + strings.Repeat("x", n) + `"` },
		MaxEventSize: func(n int) string {
			return `"data":{"a":"` + strings.Repeat("x", n-len(opening+`"data":{"a":""}}`)) + `"}`
		},
	} {
		require.NoError(t, newParser().parse([]byte(opening+members(limit)+"}"), new(knowledge.Event)), limit)
		require.ErrorContains(t, newParser().parse([]byte(opening+members(limit+1)+"}"), new(knowledge.Event)), fmt.Sprint(limit))
	}
}

// checkShortcuts holds the flat reader and the first pass to what the general reader finds.
func checkShortcuts(t require.TestingT, text []byte) {
	var general, either knowledge.Event
	wantErr := newParser().general(text, &general)
	err := newParser().parse(text, &either)
	if wantErr != nil {
		require.EqualError(t, err, wantErr.Error())
		return
	}
	require.NoError(t, err)
	require.True(t, json.Valid(text))
	require.Equal(t, fmt.Sprint(general), fmt.Sprint(either))
	if !general.Time.IsZero() {
		at, err := (&jsonFormat{parser: newParser(), text: text}).peekTime()
		require.NoError(t, err)
		require.Equal(t, general.Time, at)
	}
}

func FuzzParse(f *testing.F) {
	for members := range goodData {
		f.Add([]byte(opening + `"time":"2026-01-05T10:00:00Z",` + members + "}"))
	}
	for text := range badEvents {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"data":{"time":"2020-01-01","name":"time"},"type":"t","subject":"s","time":1767607200}`))
	f.Fuzz(func(t *testing.T, text []byte) { checkShortcuts(t, text) })
}

func TestFlatNumbersAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?`).Draw(t, "number")
		text := []byte(opening + `"data": {"n": ` + number + "}}")
		require.True(t, newParser().flat(text, new(knowledge.Event)))
		checkShortcuts(t, text)
	})
}

func TestAnEventLikeTheLastAllocatesNothing(t *testing.T) {
	p, text := newParser(), []byte(cpuLine("h1", 0))
	var event knowledge.Event
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = p.parse(text, &event) }))
	assert.Equal(t, cpuEvent("h1", 0), event)
}

func drawEvent(t *rapid.T) knowledge.Event {
	name := rapid.OneOf(rapid.StringMatching(`[a-c]{1,3}`), rapid.Just("time"), rapid.StringN(1, 8, -1))
	value := rapid.OneOf(
		rapid.Map(rapid.Float64Range(-1e300, 1e300), knowledge.Number), rapid.Map(rapid.String(), knowledge.String),
		rapid.Map(rapid.Bool(), knowledge.Bool), rapid.Just(knowledge.JSON(`[1,{"a":"}"}]`)))
	event := knowledge.Event{
		ID: rapid.String().Draw(t, "id"), Source: rapid.String().Draw(t, "source"),
		Type: name.Draw(t, "type"), Subject: name.Draw(t, "subject"),
		Time: noon.Add(time.Duration(rapid.IntRange(0, 5).Draw(t, "step")) * (time.Second + time.Nanosecond)),
	}
	for _, field := range rapid.SliceOfNDistinct(name, 0, 3, rapid.ID).Draw(t, "fields") {
		event.Data = append(event.Data, knowledge.Field{Name: field, Value: value.Draw(t, "value")})
	}
	return event
}

func write(t require.TestingT, events []knowledge.Event) string {
	var text bytes.Buffer
	w := NewWriter(&text)
	for _, event := range events {
		require.NoError(t, w.Write(event))
	}
	require.NoError(t, w.Close())
	return text.String()
}

func TestAnInternerGivesTheTextThatItWasGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := newInterner(4)
		for _, text := range rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "b", "c", "d", "ab"})).Draw(t, "texts") {
			require.Equal(t, text, names.getInTurn([]byte(text)))
			require.LessOrEqual(t, len(names.strings), 4)
		}
	})
}
