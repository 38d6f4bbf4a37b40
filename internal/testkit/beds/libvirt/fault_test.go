//go:build bed

package libvirt

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

// migration is one that is under way.
type migration struct {
	guest          *guest
	source, target *host
}

// newHeldSite returns a spread site where no migration ends until it is released. The loop chooses the guest.
func newHeldSite(t *testing.T) *site {
	s := newSpreadSite(t, readOnlyFile)
	for i, g := range s.guests {
		g.holdMigration(s.hosts[i])
	}
	return s
}

// awaitMigration waits until a guest's memory is being copied.
func (s *site) awaitMigration() (m migration) {
	s.t.Helper()
	rig.AwaitWithin(s.t, patience, "a guest is on its way", func() bool {
		for _, g := range s.guests {
			active, defined := g.activeOn(), g.definedOn()
			if len(active) == 2 && len(defined) == 1 {
				targets := slices.DeleteFunc(active, func(name string) bool { return name == defined[0] })
				m = migration{g, s.host(defined[0]), s.host(targets[0])}
				return strings.Contains(m.source.virsh("domjobinfo", g.name), "Memory processed")
			}
		}
		return false
	})
	return m
}

// releaseAll lets the migrations of the guests that run go at full speed.
func (s *site) releaseAll() {
	for _, g := range s.guests {
		if g.mustRun.Load() {
			g.releaseMigration(s.host(g.definedOn()[0]))
		}
	}
}

func TestANewLoopTakesUpTheMigrationOfOneThatWasKilled(t *testing.T) {
	t.Parallel()
	s := newHeldSite(t)
	o := newHastyOperator(s, manyCores)
	o.start()
	m := s.awaitMigration()
	o.restart()
	o.awaitSamples(m.source, 1)
	assert.Len(t, m.guest.activeOn(), 2, "the migration goes on")
	assert.Empty(t, m.source.commands())

	m.guest.releaseMigration(m.source)
	assert.Equal(t, m.source, o.awaitAsleep())
	assert.Equal(t, m.target, m.guest.awaitSettled())
	assert.Empty(t, o.Actions(knowledge.DoMigrate, knowledge.Failed))
	o.conclude()
}

func TestAMigrationThatEndsWhileTheLoopIsDownKeepsItsAutostart(t *testing.T) {
	t.Parallel()
	s := newHeldSite(t)
	o := newHastyOperator(s, manyCores)
	o.start()
	m := s.awaitMigration()
	o.Stop(syscall.SIGKILL)
	m.guest.releaseMigration(m.source)
	rig.Await(t, "the guest has moved", func() bool {
		return slices.Equal(m.guest.definedOn(), []string{m.target.name})
	})

	o.start()
	assert.Equal(t, m.source, o.awaitAsleep())
	assert.Equal(t, m.target, m.guest.awaitSettled())
	o.conclude()
}

func TestAGuestRunsOnAtItsSourceWhenTheTargetLosesPower(t *testing.T) {
	t.Parallel()
	s := newHeldSite(t)
	o := newHastyOperator(s, manyCores)
	o.start()
	m := s.awaitMigration()
	// The target's own guest ends with the power. Without autostart, nothing may start it again.
	victim := s.guests[slices.Index(s.hosts, m.target)]
	victim.mustRun.Store(false)
	m.target.virsh("autostart", "--disable", victim.name)
	m.target.powerOff()

	o.await("the source has given the migration up", func() bool {
		return strings.Contains(m.source.virsh("domjobinfo", m.guest.name), "None")
	})
	assert.Equal(t, m.source, m.guest.awaitSettled())
	o.await("the loop has lost the target", func() bool { return o.status().Hosts[knowledge.HostOn] == 2 })
	assert.Empty(t, o.status().Asleep)
	assert.Empty(t, o.Actions(knowledge.DoMigrate, knowledge.Done))
	assert.Empty(t, o.Actions(knowledge.DoPowerOff, knowledge.Started))

	s.releaseAll()
	m.target.powerOn()
	o.await("the loop has the target back", func() bool {
		status := o.status()
		return status.Hosts[knowledge.HostOn]+len(status.Asleep) == 3
	})
	o.conclude()
	assert.Empty(t, victim.activeOn())
	assert.Len(t, victim.definedOn(), 1)
}

func TestASilentHostKeepsItsPowerAndItsGuest(t *testing.T) {
	t.Parallel()
	s := newHeldSite(t)
	o := newHastyOperator(s, manyCores)
	o.start()
	m := s.awaitMigration()
	// The source is the worst host to lose touch with: the loop has already resolved to switch it off.
	m.source.unplug()

	o.await("the loop has noticed the silence", func() bool {
		return strings.Contains(o.ask("explain", "--subject", m.source.name), "answer")
	})
	o.await("the target has dropped its half", func() bool { return len(m.guest.activeOn()) == 1 })
	o.awaitSamples(m.target, 2)
	assert.Equal(t, []string{m.source.name}, m.guest.activeOn())
	assert.Empty(t, o.Actions(knowledge.DoMigrate, knowledge.Done))
	assert.Empty(t, o.Actions(knowledge.DoPowerOff, knowledge.Started))

	s.releaseAll()
	m.source.plugIn()
	o.awaitAsleep()
	o.conclude()
}

func TestAMigrationThatOutlastsItsTimeoutIsAborted(t *testing.T) {
	t.Parallel()
	outlastTimeout(t, func(migration) (undo func()) { return func() {} })
}

func TestAMigrationIsAbortedThoughItsQEMUStallsAtTheTimeout(t *testing.T) {
	t.Parallel()
	outlastTimeout(t, migration.stall)
}

// stall stops the source's QEMU, as a host that is short of processors or memory may.
func (m migration) stall() (resume func()) {
	t := m.source.t
	commands, err := filepath.Glob("/proc/[0-9]*/cmdline") // only the bed's own processes show
	require.NoError(t, err)
	for _, path := range commands {
		command, _ := os.ReadFile(path)
		if bytes.Contains(command, []byte("-uuid\x00"+m.guest.uuid)) && !bytes.Contains(command, []byte("-incoming")) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			return func() { require.NoError(t, syscall.Kill(pid, syscall.SIGCONT)) }
		}
	}
	require.FailNow(t, "the guest has no QEMU at its source")
	return nil
}

// outlastTimeout holds a migration past its step's timeout, with a further fault over that moment.
func outlastTimeout(t *testing.T, fault func(migration) (undo func())) {
	s := newHeldSite(t)
	o := newHastyOperator(s, manyCores)
	o.edit(configFile, func(config object) {
		config["safety"].(object)["timeouts"] = object{knowledge.DoMigrate: "30s"}
	})
	o.start()
	m := s.awaitMigration()
	undo := fault(m)
	o.ask("pause") // or the loop would go on to try another guest
	o.await("the step has failed", func() bool { return len(o.moves(m.guest, knowledge.Failed)) > 0 })
	o.awaitSamples(m.target, 1)
	undo()
	require.Equal(t, m.source, m.guest.awaitSettled(), "only an abort ends a migration that is held")
	assert.Empty(t, m.source.commands())

	s.releaseAll()
	o.ask("resume")
	o.awaitAsleep()
	o.conclude()
}
