//go:build bed

package libvirt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

func TestADrainMigratesTheGuestsAndWakesAHostForThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	drained, other := s.hosts[0], s.hosts[1]
	web := s.start(drained, spec{name: "web", autostart: true})
	o := newHastyOperator(s, manyCores)
	o.edit(configFile, func(config object) {
		config["safety"].(object)["budget"].(object)["tolerate_failures"] = 0 // or both hosts would stay on
	})
	o.start()
	assert.Equal(t, other, o.awaitAsleep())

	assert.Contains(t, o.ask("drain", drained.name, "--reason", "new fans", "--wait"), ": standing")
	assert.Equal(t, other, web.awaitSettled())
	assert.Equal(t, []string{other.name}, web.definedOn())
	assert.Equal(t, []string{shutdown, powerOn}, other.commands())
	assert.True(t, drained.on())
	assert.Len(t, o.moves(web, knowledge.Started), 1)
	o.conclude()
}
