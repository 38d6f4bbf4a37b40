//go:build bed

package libvirt

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

// newSpreadSite returns three hosts with an idle guest each. The default reserve keeps two hosts on.
func newSpreadSite(t *testing.T, second storage) *site {
	s := newSite(t, 3)
	s.start(s.hosts[0], spec{name: "web", autostart: true})
	s.start(s.hosts[1], spec{name: "db", autostart: true, storage: second})
	s.start(s.hosts[2], spec{name: "mail", autostart: true})
	return s
}

func TestIdleGuestsArePackedAndLoadWakesTheirHost(t *testing.T) {
	t.Parallel()
	packAndWake(t, newHastyOperator(newSpreadSite(t, networkDisk), 1))
}

func TestSlowPackingAndWakingWithTheDefaults(t *testing.T) {
	o := newOperator(newSpreadSite(t, networkDisk), 1)
	o.patience = 45 * time.Minute
	packAndWake(t, o)
}

func packAndWake(t *testing.T, o *operator) {
	diagnosis := o.ask(append([]string{"doctor"}, starterFlags...)...)
	assert.Contains(t, diagnosis, "ready to act")
	require.NotContains(t, diagnosis, "move each guest:", "none is tied to its host")
	o.start()
	asleep := o.awaitAsleep()
	for _, g := range o.site.guests {
		assert.NotEqual(t, asleep, g.awaitSettled())
	}

	t.Log("a new loop knows that the silent host sleeps, and has not failed")
	o.restart()
	awake := o.site.guests[0].awaitSettled()
	o.awaitSamples(awake, 1)
	assert.Equal(t, []string{asleep.name}, o.status().Asleep)
	assert.Equal(t, map[knowledge.HostState]int{knowledge.HostOn: 2, knowledge.HostOff: 1}, o.status().Hosts)

	t.Log("two of these are too much for one host")
	for _, g := range o.site.guests {
		g.setLoad(70)
	}
	o.awaitAction(knowledge.DoPowerOn, knowledge.Done)
	o.await("a guest has moved to the woken host", func() bool {
		return slices.ContainsFunc(o.Actions(knowledge.DoMigrate, knowledge.Done), func(d knowledge.Decision) bool {
			return d.With.Host() == asleep.name
		})
	})
	o.ask("pause") // or the guests would be packed again
	for _, g := range o.site.guests {
		g.setLoad(0)
	}
	o.conclude()
	assert.Equal(t, []string{shutdown, powerOn}, asleep.commands())
	assert.Empty(t, o.Actions(knowledge.DoMigrate, knowledge.Failed))
}

func TestOnlyGuestsThatRunAndCannotMoveKeepTheirHostsOn(t *testing.T) {
	t.Parallel()
	const protected = `<metadata>
	  <mapek:guest xmlns:mapek="https://mapek-project.github.io/xmlns/guest/1" protected="true"/>
	</metadata>`
	s := newSite(t, 3)
	local := s.start(s.hosts[0], spec{name: "scratch", storage: localDisk})
	guarded := s.start(s.hosts[1], spec{name: "vault", elements: protected})
	stopped := s.define(s.hosts[2], spec{name: "spare", autostart: true})
	o := newHastyOperator(s, manyCores)
	o.start()
	require.Equal(t, s.hosts[2], o.awaitAsleep())

	o.await("status gives the reasons", func() bool {
		status := o.ask("status")
		return strings.Contains(status, local.task()+" stays, as it has a local disk (vda)") &&
			strings.Contains(status, guarded.task()+" stays, as it is protected")
	})
	assert.Empty(t, o.Actions(knowledge.DoMigrate, knowledge.Started))

	t.Log("the stopped guest can be started while its first host sleeps")
	o.ask("pause")
	require.Len(t, stopped.definedOn(), 1)
	assert.Empty(t, stopped.activeOn())
	home := s.host(stopped.definedOn()[0])
	require.True(t, home.on())
	assert.Equal(t, stopped.uuid, home.virsh("domuuid", stopped.name))
	home.virsh("start", stopped.name)
	assert.Equal(t, home, stopped.awaitSettled())
	o.conclude()
}

func TestAMigrationThatAPersonBeganIsLeftToEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3)
	source, other, target := s.hosts[0], s.hosts[1], s.hosts[2]
	moved := s.start(source, spec{name: "moved"})
	s.start(other, spec{name: "other"})
	o := newHastyOperator(s, manyCores)

	moved.holdMigration(source)
	person := source.virshCommand("migrate", "--live", "--p2p", "--persistent", "--undefinesource",
		moved.name, target.uri())
	require.NoError(t, person.Start())
	s.awaitMigration()
	o.start()
	o.awaitSamples(target, 3)
	assert.Contains(t, o.ask("status"), moved.task())
	assert.Empty(t, o.moves(moved, knowledge.Started))
	for _, off := range o.Actions(knowledge.DoPowerOff, knowledge.Started) {
		assert.Equal(t, other.name, off.Subject, "neither end of the migration is empty")
	}

	moved.releaseMigration(source)
	require.NoError(t, person.Wait())
	o.awaitAsleep()
	o.conclude()
}
