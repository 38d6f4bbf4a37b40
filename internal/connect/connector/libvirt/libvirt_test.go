package libvirt

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	lv "github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

func survey(t testing.TB, c *Connector) *connector.Survey {
	t.Helper()
	found, err := c.Survey(t.Context())
	require.NoError(t, err)
	return found
}

func migrate(ctx context.Context, c *Connector, d *domain, from, to string) error {
	return c.Dispatch(ctx, &knowledge.Action{
		Header: knowledge.Header{Name: knowledge.DoMigrate, Subject: fmt.Sprintf("%s@%x", d.Name, d.UUID[:4])},
		With: knowledge.Data{
			{Name: knowledge.ArgFrom, Value: knowledge.String(from)},
			{Name: knowledge.ArgHost, Value: knowledge.String(to)},
		},
	})
}

func diskXML(kind, inner string) string {
	return fmt.Sprintf(`<disk type=%q><target dev="vda"/>%s</disk>`, kind, inner)
}

func TestAGuestThatCannotMoveSafelyStaysWithTheReason(t *testing.T) {
	const local = "it has a local disk (vda)"
	const backing = `<backingStore type="file"><format type="raw"/><source file="/var/base"/></backingStore>`
	for d, want := range map[domain]string{
		{devices: diskXML("file", `<source file="/srv/vm/a"/><backingStore/>`)}:                   "",
		{devices: diskXML("file", `<source file="/mnt/nfs/a"/>`)}:                                 "",
		{devices: diskXML("volume", `<source pool="nfs" volume="a"/>`)}:                           "",
		{devices: diskXML("file", `<source file="/var/a.iso"/><readonly/>`)}:                      "",
		{devices: diskXML("file", "")}:                                                            "",
		{devices: diskXML("network", `<source protocol="rbd"><host name="ceph"/></source>`)}:      "",
		{devices: diskXML("network", `<source protocol="nbd"><host name="127.0.0.1"/></source>`)}: local,
		{devices: diskXML("file", `<source file="/srv/vm2/a"/>`)}:                                 local,
		{devices: diskXML("file", `<source file="/srv/vm/../a"/>`)}:                               local,
		{devices: diskXML("file", `<source file="/srv/vm/a"/>`+backing)}:                          local,
		{devices: diskXML("block", `<source dev="/dev/vg/a"/>`)}:                                  local,
		{devices: `<hostdev mode="subsystem" type="pci"/>`}:                                       "passed through",
		{devices: `<interface/>`}:                                                                 "not understood",
		{elements: `<cputune><vcpupin vcpu="0" cpuset="1"/></cputune>`}:                           "CPUs are pinned",
		{elements: `<memoryBacking><hugepages/></memoryBacking>`}:                                 "huge pages",
		{marks: `<n:instance xmlns:n="http://openstack.org/xmlns/libvirt/nova/1.1"/>`}:            "OpenStack manages it",
		{transient: true}: "transient",
	} {
		cluster := newCluster("a", "b")
		g := cluster.add("a", d)
		c := cluster.connector(t)
		task := survey(t, c).Tasks[0]
		assert.EqualValues(t, 1024, task.Reservation.Memory)
		err := migrate(t.Context(), c, g, "a", "b")
		if want == "" {
			assert.Empty(t, task.Labels[knowledge.LabelPinned], d.devices)
			require.NoError(t, err, d.devices)
			continue
		}
		assert.Contains(t, task.Labels[knowledge.LabelPinned], want, d.devices)
		require.ErrorContains(t, err, want)
		assert.Empty(t, cluster.hosts["b"].domains)
	}
}

func TestAGuestIsBarredOnlyFromTheHostsThatDoNotSuitIt(t *testing.T) {
	for d, want := range map[domain]string{
		{elements: `<cpu check="full"><model>m</model><feature policy="require" name="avx2"/></cpu>`}: "no avx2",
		{elements: `<cpu mode="host-passthrough"/>`}:                                                  "its CPU differs",
		{devices: `<interface type="network"><source network="default"/></interface>`}:                "network default",
	} {
		cluster := newCluster("a", "b", "old")
		*cluster.hosts["old"] = standInHost{cpu: "old"}
		g := cluster.add("a", d)
		c := cluster.connector(t)
		labels := survey(t, c).Tasks[0].Labels
		assert.Contains(t, labels[knowledge.LabelBarred+"old"], want)
		assert.NotContains(t, labels, knowledge.LabelBarred+"b")
		assert.ErrorContains(t, migrate(t.Context(), c, g, "a", "old"), want)
	}
}

func TestDemandIsTimePlusDelayAndFollowsTheGuest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newCluster("a", "b")
		g := cluster.add("a", domain{ran: time.Hour})
		c := cluster.connector(t)
		assert.True(t, survey(t, c).Nodes[0].Unsampled)
		time.Sleep(10 * time.Second)
		g.ran += 3 * time.Second
		g.delayed += 7 * time.Second
		assert.InDelta(t, 25, survey(t, c).Nodes[0].Percent, 1e-9)
		require.NoError(t, migrate(t.Context(), c, g, "a", "b"))
		g.ran = time.Second
		assert.InDelta(t, 25, survey(t, c).Nodes[1].Percent, 1e-9)
	})
}

func TestAGuestInMigrationCountsOnceEvenIfItsSourceGoesSilent(t *testing.T) {
	cluster := newCluster("a", "b")
	g := cluster.add("b", domain{sends: true})
	cluster.hosts["a"].domains = []*domain{{Domain: g.Domain, state: lv.DomainPaused, transient: true}}
	c := cluster.connector(t)
	tasks := survey(t, c).Tasks
	require.Len(t, tasks, 1)
	assert.Equal(t, "b", tasks[0].Host)
	assert.Equal(t, knowledge.Migration{Active: true, To: "a", Copied: 300}, tasks[0].Migration)
	_, err := c.PreparePowerOff(t.Context(), "a")
	require.ErrorContains(t, err, "still has the guest")

	cluster.hosts["b"].silent = true
	found := survey(t, c)
	assert.Empty(t, found.Tasks, "the loop keeps it on the silent host")
	assert.Equal(t, knowledge.HostOn, found.Nodes[0].State)
	require.Error(t, found.Nodes[1].Silent)
	_, err = c.PreparePowerOff(t.Context(), "b")
	assert.ErrorContains(t, err, "b does not answer")
}

func TestMovesAtTheSameTimeNeitherOverfillAHostNorJoinAGroup(t *testing.T) {
	for group, want := range map[string]int{"": 3, "db": 1} {
		cluster := newCluster("a", "b")
		cluster.settings.Guests = []GuestRule{{Guests: knowledge.Selector{Names: []string{"g*"}}, Apart: group}}
		var guests []*domain
		for range 8 {
			guests = append(guests, cluster.add("a", domain{}))
		}
		c := cluster.connector(t)
		var moves sync.WaitGroup
		for _, g := range guests {
			moves.Go(func() { _ = migrate(t.Context(), c, g, "a", "b") })
		}
		moves.Wait()
		assert.NotEmpty(t, cluster.hosts["b"].domains)
		assert.LessOrEqual(t, len(cluster.hosts["b"].domains), want)
	}
}

func TestAutostartOutlastsACrashAfterAnyChange(t *testing.T) {
	const changesOfAMove = 5
	for _, state := range []lv.DomainState{lv.DomainRunning, lv.DomainShutoff} {
		for changes := range changesOfAMove + 1 {
			cluster := newCluster("a", "b")
			g := cluster.add("a", domain{autostart: true})
			g.state = state
			cluster.changed = func() { assert.True(t, g.autostart || g.note != "", "nothing records the autostart") }
			act := func() error {
				if state == lv.DomainRunning {
					return migrate(t.Context(), cluster.connector(t), g, "a", "b")
				}
				_, err := cluster.connector(t).PreparePowerOff(t.Context(), "a")
				return err
			}
			cluster.changesLeft = changes
			assert.Equal(t, changes == changesOfAMove, act() == nil)

			cluster.changesLeft = -1
			restarted := cluster.connector(t)
			survey(t, restarted)
			restarted.Mend(t.Context())
			assert.True(t, g.autostart)
			assert.Empty(t, g.note)
			assert.Equal(t, state, g.state)
			require.NoError(t, act())
			assert.Len(t, cluster.hosts["b"].domains, 1)
			assert.True(t, g.autostart)
		}
	}
}

func TestAServerThatIsSilentOrNotLibvirtEndsTheCall(t *testing.T) {
	for greeting, want := range map[string]string{
		"":                 "no answer within",
		"SSH-2.0-OpenSSH":  "not libvirt's",
		"\x00\x00\x00\x01": "not libvirt's",
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			go func() {
				_, _ = far.Read(make([]byte, shortestPacket))
				_, _ = io.WriteString(far, greeting)
				_, _ = io.Copy(io.Discard, far)
			}()
			guarded := newWire(near, time.Minute)
			d := remoteDaemon{lv.NewWithDialer(guarded), guarded}
			assert.ErrorContains(t, explain(d, d.ConnectToURI(lv.QEMUSystem)), want)
		})
	}
}

// BenchmarkSurvey measures the connector's own work on 100 hosts and 5,000 guests, without the network's.
func BenchmarkSurvey(b *testing.B) {
	var names []string
	for i := range 100 {
		names = append(names, fmt.Sprint("h", i))
	}
	cluster := newCluster(names...)
	for i := range 5000 {
		cluster.add(names[i%len(names)], domain{devices: diskXML("file", `<source file="/mnt/nfs/a"/>`) +
			`<interface type="network"><source network="default"/></interface>`})
	}
	c := cluster.connector(b)
	require.Len(b, survey(b, c).Tasks, 5000)
	b.ReportAllocs()
	for b.Loop() {
		survey(b, c)
	}
}
