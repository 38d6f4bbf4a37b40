package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// Readings and limits are drawn from a few halves, so that many are equal and many conditions go on holding.
func TestGruleFiresWhenMapekDoes(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	level := func() float64 { return 90 + float64(chance.IntN(20))/2 }
	ruleFile := []byte("version: 1\nevents: {sample: {cpu: number, temp: number}}\nsymptoms:\n")
	for n := range 100 {
		ruleFile = fmt.Appendf(ruleFile, "  - {name: r%d, on: sample, when: data.cpu > %v && data.temp > %v}\n", n, level(), level())
	}
	set, err := rules.Parse(knowledge.RuleFile{Name: "rules.yaml", Text: string(ruleFile)})
	require.NoError(t, err)
	ours := map[firing]int{}
	mapek, err := loop.NewReplay(loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
		if symptom, ok := record.Body.(*knowledge.Symptom); ok && symptom.State == knowledge.Firing {
			ours[firing{record.Time.Format(time.RFC3339), symptom.Name, symptom.Subject, string(symptom.State)}]++
		}
		return nil
	}})
	require.NoError(t, err)

	var events, output bytes.Buffer
	for n := range 500 {
		at, host, data := time.Unix(int64(n), 0).UTC(), fmt.Sprint("h", n%10), reading{level(), level()}
		fmt.Fprintf(&events, `{"type":"sample","subject":%q,"time":%q,"data":{"cpu":%v,"temp":%v}}`+"\n", host, at.Format(time.RFC3339), data.CPU, data.Temp)
		require.NoError(t, mapek.Feed(knowledge.Event{Type: "sample", Subject: host, Time: at, Data: knowledge.Data{
			{Name: "cpu", Value: knowledge.Number(data.CPU)}, {Name: "temp", Value: knowledge.Number(data.Temp)},
		}}))
	}
	base, err := compile(ruleFile)
	require.NoError(t, err)
	require.NoError(t, replay(base, &events, &output))
	theirs := map[firing]int{}
	for line := range strings.Lines(output.String()) {
		var f firing
		require.NoError(t, json.Unmarshal([]byte(line), &f))
		theirs[f]++
	}
	require.Greater(t, len(ours), 1000)
	assert.Equal(t, ours, theirs)
}

func TestAnotherKindOfRuleIsRefused(t *testing.T) {
	_, err := compile([]byte("symptoms: [{name: cold, when: data.temp < 5}]"))
	assert.ErrorContains(t, err, `symptom "cold"`)
}
