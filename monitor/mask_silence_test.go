package monitor_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

const silenceRules = `
events: {cpu: {}, link: {}}
topology: {h1: {switch: sw1}}
masks: [{name: behind, on: switch_silent, through: switch}]
symptoms:
  - {name: host_silent, on: cpu, absent: 3m}
  - {name: switch_silent, on: link, absent: 3m}
`

func TestASwitchThatFallsSilentWithItsHostMasksIt(t *testing.T) {
	host, link := blank("h1"), knowledge.Event{Type: "link", Subject: "sw1"}
	for _, events := range [][]knowledge.Event{{host, link}, {link, host}} {
		r := newRig(t, silenceRules)
		r.send(0, events...)
		r.step(600, &knowledge.Tick{})
		assert.Equal(t, []string{"180 switch_silent sw1 firing"}, r.story)
	}
}

func TestAMaskTakesBackASilenceThatItExplains(t *testing.T) {
	link := knowledge.Event{Type: "link", Subject: "sw1"}
	r := newRig(t, silenceRules)
	r.send(0, blank("h1"), blank("h2"))
	r.send(10, link)
	r.send(600, link)
	r.send(700, link)
	r.step(800, &knowledge.Tick{})
	assert.Equal(t, []string{
		"180 host_silent h1 firing", "180 host_silent h2 firing", "190 switch_silent sw1 firing", "190 host_silent h1 stale",
		"600 switch_silent sw1 inactive", "780 host_silent h1 firing",
	}, r.story)
}

func TestAVeryShortAbsentWaitsOutAMask(t *testing.T) {
	r := newRig(t, symptomRules("name: down, when: data.value > 0", "name: silent, absent: 1ns")+"masks: [{name: own, on: down}]")
	r.send(0, cpu("h1", 1))
	r.step(600, &knowledge.Tick{})
	assert.Equal(t, []string{"0 down h1 firing"}, r.story)
}

func TestSilencesThatMaskDoNotExcuseThemselves(t *testing.T) {
	r := newRig(t, symptomRules("name: silent, absent: 1m")+"masks: [{name: own, on: silent}]")
	const hosts = 20_000
	for i := range hosts {
		r.send(0, blank(strconv.Itoa(i)))
	}
	r.step(600, &knowledge.Tick{})
	assert.Len(t, r.story, hosts)
}
