package monitor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

func TestASwitchThatFallsSilentWithItsHostMasksIt(t *testing.T) {
	host, link := blank("h1"), knowledge.Event{Type: "link", Subject: "sw1"}
	for _, events := range [][]knowledge.Event{{host, link}, {link, host}} {
		r := newRig(t, `
events: {cpu: {}, link: {}}
topology: {h1: {switch: sw1}}
masks: [{name: behind, on: switch_silent, through: switch}]
symptoms:
  - {name: host_silent, on: cpu, absent: 3m}
  - {name: switch_silent, on: link, absent: 3m}
`)
		r.send(0, events...)
		r.step(600, &knowledge.Tick{})
		assert.Equal(t, []string{"180 switch_silent sw1 firing"}, r.story)
	}
}
