//go:build bed

package libvirt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// link is the connector alone, with no loop.
type link struct {
	t *testing.T
	hypervisors
}

type hypervisors interface {
	connector.Surveyor
	connector.PowerGuard
	connector.Mender
}

// newLink reaches each host of a site by its URI. The keys are further ones of the connector, in YAML's flow style.
func newLink(s *site, keys string) link {
	var hosts []string
	for _, h := range s.hosts {
		hosts = append(hosts, fmt.Sprintf("%s: {uri: %q}", h.name, h.uri()))
	}
	return openLink(s, fmt.Sprintf("hosts: {%s}, %s", strings.Join(hosts, ", "), keys))
}

func openLink(s *site, keys string) link {
	s.t.Helper()
	text := "connectors: [{name: cluster, actions: [migrate], libvirt: {" + keys + "}}]"
	loaded, err := config.Parse(filepath.Join(s.folder, "mapek.yaml"), []byte(text))
	require.NoError(s.t, err)
	entry := loaded.Connectors[0]
	opened, err := entry.Settings.Open(
		connector.Options{Actions: entry.Actions, Every: time.Second, Timeout: entry.Timeout},
	)
	require.NoError(s.t, err)
	l := link{s.t, opened.(hypervisors)}
	s.t.Cleanup(l.Close)
	return l
}

func taskName(g *guest) string { return g.name + "@" + g.uuid[:8] }

// find returns a guest's task in a new survey.
func (l link) find(g *guest) (found connector.Task) {
	l.t.Helper()
	survey, err := l.Survey(l.t.Context())
	require.NoError(l.t, err)
	for _, task := range survey.Tasks {
		if task.Labels["libvirt/uuid"] == g.uuid {
			require.Empty(l.t, found.Name, "%s is reported twice", g.name)
			found = task
		}
	}
	return found
}

func (l link) move(ctx context.Context, g *guest, from, to *host) error {
	return l.Dispatch(ctx, &knowledge.Action{
		Header: knowledge.Header{Name: knowledge.DoMigrate, Subject: taskName(g)},
		With: knowledge.Data{
			{Name: knowledge.ArgFrom, Value: knowledge.String(from.name)},
			{Name: knowledge.ArgHost, Value: knowledge.String(to.name)},
		},
	})
}

// examined returns the findings that need a fix, one to a line.
func (l link) examined() string {
	var lines strings.Builder
	for _, finding := range l.Examine(l.t.Context(), nil, nil) {
		if finding.Fix != "" {
			fmt.Fprintf(&lines, "%s: %s (must fix: %t)\n", finding.Check, finding.Detail, finding.MustFix())
		}
	}
	return lines.String()
}

func TestTheConnectorLeavesInPlaceWhatLibvirtCannotMoveSafely(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	source, target := s.hosts[0], s.hosts[1]
	local := s.start(source, spec{name: "local", storage: localDisk})
	marked := s.start(source, spec{name: "café @ 1", elements: `<cpu mode="host-model"/><metadata>` +
		`<m:guest xmlns:m="https://mapek-project.github.io/xmlns/guest/1" apart="db"/></metadata>`})
	s.watch()

	l := newLink(s, "cores: 1")
	assert.Equal(t, "it has a local disk (vda)", l.find(local).Labels[knowledge.LabelPinned])
	assert.Equal(
		t,
		map[string]string{"libvirt/name": marked.name, "libvirt/uuid": marked.uuid, knowledge.LabelApart: "db"},
		l.find(marked).Labels,
		"libvirt's own comparison finds the CPU on the other host",
	)
	assert.Contains(t, l.examined(), `move each guest: 1 guest: "local" on h1 (it has a local disk (vda))`)

	// The config is wrong about the disk, and libvirt has the last word.
	l = newLink(s, fmt.Sprintf("shared_paths: [%q]", source.folder))
	assert.Empty(t, l.find(local).Labels[knowledge.LabelPinned])
	err := l.move(t.Context(), local, source, target)
	require.ErrorIs(t, err, loop.ErrPermanent)
	assert.Contains(t, l.find(local).Labels[knowledge.LabelPinned], "libvirt refused: Unsafe migration")
	assert.NotContains(t, source.virsh("dumpxml", local.uuid), "mapek", "its note is gone")

	require.ErrorContains(t, newLink(s, "memory_mb: 31").move(t.Context(), marked, source, target), "has 31 MB left")

	// A guest that someone has paused arrives paused.
	source.virsh("suspend", marked.uuid)
	require.NoError(t, l.move(t.Context(), marked, source, target))
	assert.Equal(t, "paused", target.virsh("domstate", marked.uuid))
	target.virsh("resume", marked.uuid)
	assert.Equal(t, target, marked.awaitSettled())
	require.NoError(t, l.move(t.Context(), marked, source, target), "the same action again")
	assert.Equal(t, "db", l.find(marked).Labels[knowledge.LabelApart])

	target.virsh("metadata", marked.uuid, "https://mapek-project.github.io/xmlns/guest/1",
		"--key", "mapek", "--set", `<guest protected="true"/>`, "--live", "--config")
	require.ErrorContains(t, l.move(t.Context(), marked, target, source), "the guest is protected")
}

func TestStoppedGuestsAreHandedOverBeforeAPowerOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	leaving, staying := s.hosts[0], s.hosts[1]
	shared := s.define(leaving, spec{name: "shared", autostart: true})
	local := s.define(leaving, spec{name: "local", storage: localDisk})
	saved := s.start(leaving, spec{name: "saved"})
	l := newLink(s, fmt.Sprintf("shared_paths: [%q]", s.shared()))

	_, err := l.PreparePowerOff(t.Context(), leaving.name)
	require.ErrorContains(t, err, `h1 still has the guest "saved"`)
	assert.Equal(t, []string{"h1"}, shared.definedOn())

	leaving.virsh("managedsave", saved.name)
	clearance, err := l.PreparePowerOff(t.Context(), leaving.name)
	require.NoError(t, err)
	l.FinishPowerOff(t.Context(), clearance, nil)
	assert.Equal(t, []string{"h1"}, local.definedOn())
	assert.Equal(t, []string{"h1"}, saved.definedOn())
	assert.Empty(t, shared.activeOn())
	assert.NotContains(t, staying.virsh("dumpxml", shared.name), "mapek", "its note is gone")
	survey, err := l.Survey(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "local, saved", survey.Nodes[0].Labels["libvirt/stopped"])

	leaving.powerOff()
	staying.virsh("start", shared.name)
	assert.Equal(t, staying, shared.awaitSettled())

	// A copy with autostart would start the guest a second time when its host is woken.
	leaving.powerOn()
	leaving.awaitDaemon()
	twin := filepath.Join(s.folder, "twin.xml")
	require.NoError(t, os.WriteFile(twin, []byte(staying.virsh("dumpxml", "--inactive", shared.name)), 0o600))
	leaving.virsh("define", twin)
	leaving.virsh("autostart", shared.name)
	_, err = l.PreparePowerOff(t.Context(), leaving.name)
	require.ErrorContains(t, err, `its next boot would start "shared", which h2 runs or starts too`)
}

func TestAGuestWhoseSourceLosesPowerInMidMigrationStillAutostarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	source, target := s.hosts[0], s.hosts[1]
	g := s.start(source, spec{name: "held", autostart: true})
	g.holdMigration(source)
	l := newLink(s, "cores: 1")

	ctx, stopLoop := context.WithCancel(t.Context())
	outcome := make(chan error, 1)
	go func() { outcome <- l.move(ctx, g, source, target) }()
	rig.Await(t, "the migration shows its progress", func() bool {
		require.Empty(t, outcome, "the move has ended")
		task := l.find(g)
		assert.Equal(t, source.name, task.Host)
		return task.Migration.Active && task.Migration.To == target.name && task.Migration.Copied > 0
	})
	stopLoop()
	require.Error(t, <-outcome)
	assert.Equal(t, target.name, newLink(s, "cores: 1").find(g).Migration.To, "it goes on, and a first survey shows it")

	source.powerOff()
	source.powerOn()
	source.awaitDaemon()
	assert.Empty(t, source.virsh("list", "--name"))
	l = newLink(s, "cores: 1")
	rig.AwaitWithin(t, 3*time.Minute, "the guest runs again", func() bool {
		l.find(g)
		l.Mend(t.Context())
		return source.virsh("list", "--name") == g.name
	})
	assert.Equal(t, []string{"h1"}, g.activeOn())
	assert.Equal(t, []string{"h1"}, g.autostartsOn())
	assert.Equal(t, []string{"h1"}, g.definedOn())
}
