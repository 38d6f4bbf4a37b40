//go:build bed

package libvirt

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// guestMemoryMB is the size of each guest.
const guestMemoryMB = 32

// Where on its disk a guest reads what to do.
const loadAt, restlessAt = 512, 513

// Every QEMU of a guest appends to the same file of rounds, on whichever host it runs.
var domainXML = template.Must(template.New("domain").Parse(`<domain type="qemu">
  <name>{{html .Name}}</name>
  <memory unit="MiB">{{.MemoryMB}}</memory>
  <vcpu>1</vcpu>
  <os><type arch="x86_64" machine="pc">hvm</type></os>
  {{.Elements}}
  <devices>
    {{.Disk}}
    <serial type="file"><source path="{{.Rounds}}" append="on"/></serial>
    <controller type="usb" model="none"/>
    <memballoon model="none"/>
    {{.Devices}}
  </devices>
</domain>`))

// storage is the kind of a guest's disk.
type storage int

const (
	readOnlyFile storage = iota // in the site's shared folder
	networkDisk                 // writable, and served by qemu-nbd
	localDisk                   // a writable file in the host's folder, which libvirt finds unsafe to migrate
)

// spec describes a guest. Only the name is needed.
type spec struct {
	name      string
	storage   storage
	autostart bool
	// elements and devices are further XML, for <domain> and for <devices>.
	elements, devices string
}

// guest is a domain that runs testdata/guest.s.
type guest struct {
	spec
	site *site
	// files is the path of its files, without their endings.
	files string
	uuid  string
	// mustRun is set while the test expects the guest to run.
	mustRun atomic.Bool
}

// define makes a guest that is stopped.
func (s *site) define(on *host, what spec) *guest {
	s.t.Helper()
	folder := s.shared()
	if what.storage == localDisk {
		folder = on.folder
	}
	require.NoError(s.t, os.MkdirAll(folder, 0o700))
	g := &guest{spec: what, site: s, files: filepath.Join(folder, fmt.Sprint("guest", len(s.guests)))}
	s.guests = append(s.guests, g)
	image, err := os.ReadFile(filepath.Join(rig.Bed(s.t), "guest.img"))
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(g.files+".img", image, 0o600))
	require.NoError(s.t, os.Truncate(g.files+".img", 1<<20))

	var text strings.Builder
	require.NoError(s.t, domainXML.Execute(&text, map[string]any{
		"Name": g.name, "MemoryMB": guestMemoryMB, "Elements": g.elements, "Devices": g.devices,
		"Disk": g.disk(), "Rounds": g.files + ".rounds",
	}))
	require.NoError(s.t, os.WriteFile(g.files+".xml", []byte(text.String()), 0o600))
	on.virsh("define", g.files+".xml")
	g.uuid = on.virsh("domuuid", g.name)
	if g.autostart {
		on.virsh("autostart", g.name)
	}
	return g
}

// start makes a guest that runs, and is idle.
func (s *site) start(on *host, what spec) *guest {
	s.t.Helper()
	g := s.define(on, what)
	on.virsh("start", g.name)
	g.awaitRound()
	g.mustRun.Store(true)
	return g
}

func (g *guest) disk() string {
	const disk = `<disk type=%q><driver name="qemu" type="raw"/><target dev="vda" bus="virtio"/>%s</disk>`
	file := fmt.Sprintf(`<source file="%s.img"/>`, g.files)
	switch g.storage {
	case networkDisk:
		address, port := g.site.address(254), fmt.Sprint(10800+len(g.site.guests))
		g.serveDisk(address, port)
		source := fmt.Sprintf(`<source protocol="nbd"><host name=%q port=%q/></source>`, address, port)
		return fmt.Sprintf(disk, "network", source)
	case localDisk:
		return fmt.Sprintf(disk, "file", file)
	default:
		return fmt.Sprintf(disk, "file", file+"<readonly/>")
	}
}

func (g *guest) serveDisk(address, port string) {
	t := g.site.t
	server := exec.CommandContext(t.Context(), "qemu-nbd", "--bind", address, "--port", port,
		"--persistent", "--shared=4", "--format=raw", "--pid-file", g.files+".pid", g.files+".img")
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	rig.Await(t, "the disk is served", func() bool {
		_, err := os.Stat(g.files + ".pid")
		return err == nil
	})
}

// setLoad has the guest ask for a share of one core, in steps of 10 %.
func (g *guest) setLoad(percent byte) { g.tell(loadAt, percent/10) }

func (g *guest) tell(at int64, value byte) {
	disk, err := os.OpenFile(g.files+".img", os.O_WRONLY, 0)
	require.NoError(g.site.t, err)
	_, err = disk.WriteAt([]byte{value}, at)
	require.NoError(g.site.t, err)
	require.NoError(g.site.t, disk.Close())
}

// limitMigration sets the MiB/s of the guest's next migration, or of the one under way. At 1, it takes 13 s.
func (g *guest) limitMigration(from *host, speed int) {
	g.site.t.Helper()
	from.virsh("migrate-setspeed", g.name, fmt.Sprint(speed))
}

// holdMigration keeps the guest's next migration from ending, until releaseMigration.
func (g *guest) holdMigration(from *host) {
	g.tell(restlessAt, 1)
	g.limitMigration(from, 1)
}

func (g *guest) releaseMigration(from *host) {
	g.limitMigration(from, 10_000)
	g.tell(restlessAt, 0)
}

// rounds returns how far the guest has counted. The count is a record of its whole life: a restart
// begins again at 1, and two copies that run at once repeat each other's numbers. Either is an error.
func (g *guest) rounds() (int, error) {
	record, _ := os.ReadFile(g.files + ".rounds")
	for i := range len(record) / 4 {
		if number := binary.LittleEndian.Uint32(record[4*i:]); int(number) != i+1 {
			return i, fmt.Errorf("%s restarted or ran twice: after %d it counted %d", g.name, i, number)
		}
	}
	return len(record) / 4, nil
}

// awaitRound checks that the guest runs, and that it has never restarted or run twice.
func (g *guest) awaitRound() {
	t := g.site.t
	t.Helper()
	before, _ := g.rounds()
	rig.Await(t, g.name+" counts on", func() bool {
		rounds, err := g.rounds()
		require.NoError(t, err)
		return rounds > before
	})
}

// activeOn names the hosts that have a QEMU for the guest: two during a migration.
func (g *guest) activeOn() []string {
	return g.hostsWhere(func(h *host) bool { return h.on() && h.has("run/libvirt/qemu/"+g.name+".pid") })
}

// definedOn and autostartsOn go by the hosts' disks, so they include those that are off.
func (g *guest) definedOn() []string {
	return g.hostsWhere(func(h *host) bool { return h.has("etc/qemu/" + g.name + ".xml") })
}

func (g *guest) autostartsOn() []string {
	return g.hostsWhere(func(h *host) bool { return h.has("etc/qemu/autostart/" + g.name + ".xml") })
}

func (g *guest) hostsWhere(holds func(*host) bool) (names []string) {
	for _, h := range g.site.hosts {
		if holds(h) {
			names = append(names, h.name)
		}
	}
	return names
}

// awaitSettled checks that the guest runs on one host, which alone has its definition and autostart.
func (g *guest) awaitSettled() (on *host) {
	t := g.site.t
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		active := g.activeOn()
		require.Len(c, active, 1, "%s is active on", g.name)
		assert.Equal(c, active, g.definedOn(), "%s is defined on", g.name)
		if g.autostart {
			assert.Equal(c, active, g.autostartsOn(), "%s autostarts on", g.name)
		} else {
			assert.Empty(c, g.autostartsOn(), "%s autostarts on", g.name)
		}
		on = g.site.host(active[0])
	}, rig.Patience, 200*time.Millisecond)
	g.awaitRound()
	return on
}

// watch fails the test if, at any time until its end, a guest is lost, restarts or runs twice.
func (s *site) watch() {
	var watcher sync.WaitGroup
	s.t.Cleanup(watcher.Wait) // before the hosts' power is cut
	for _, g := range s.guests {
		watcher.Go(func() {
			for s.t.Context().Err() == nil {
				if err := g.harm(); err != nil {
					s.t.Errorf("at %s: %v", time.Now().Format(time.TimeOnly), err)
					return
				}
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
}

func (g *guest) harm() error {
	// One pass over the hosts can miss a guest that moves meanwhile.
	nowhere := func(hosts func() []string) bool { return len(slices.Concat(hosts(), hosts())) == 0 }
	if nowhere(g.definedOn) {
		return fmt.Errorf("%s is defined on no host", g.name)
	}
	if nowhere(g.activeOn) && g.mustRun.Load() {
		return fmt.Errorf("%s runs on no host", g.name)
	}
	_, err := g.rounds()
	return err
}

func (s *site) host(name string) *host {
	for _, h := range s.hosts {
		if h.name == name {
			return h
		}
	}
	panic("no host " + name)
}

// The other tests trust the count, so this one shows that it catches what they must never see.
func TestTheCountOutlastsAMigrationAndCatchesATwinOrARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	source, target := s.hosts[0], s.hosts[1]
	moved := s.start(source, spec{name: "moved", storage: networkDisk})
	source.virsh("migrate", "--live", "--p2p", "--persistent", "--undefinesource", moved.name, target.uri())
	assert.Equal(t, target, moved.awaitSettled())
	target.virsh("reset", moved.name)

	doubled := s.start(source, spec{name: "doubled"})
	target.virsh("create", doubled.files+".xml")
	for _, g := range s.guests {
		rig.Await(t, g.name+" is caught", func() bool {
			_, err := g.rounds()
			return err != nil
		})
	}
}
