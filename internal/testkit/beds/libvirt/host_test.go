//go:build bed

// Package libvirt tests the real program against real libvirt daemons and QEMU guests.
package libvirt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// Commands of a BMC, as [host.commands] lists them.
const shutdown, powerOn = "set shutdown 1", "set power 1"

// daemonConf takes the host's UUID.
const daemonConf = `listen_tls = 0
listen_tcp = 1
auth_tcp = "none"
host_uuid = %q
`

// qemuConf keeps the daemon away from what only a whole machine has: users, cgroups, and virtlogd.
const qemuConf = `user = "root"
group = "root"
dynamic_ownership = 0
remember_owner = 0
security_driver = "none"
cgroup_controllers = []
namespaces = []
stdio_handler = "file"
`

// site is a network of hosts, and their guests.
type site struct {
	t      *testing.T
	number int32
	folder string
	hosts  []*host
	guests []*guest
}

// host is a machine with a libvirt daemon and a BMC. .ci/bed/libvirt.sh describes its folder.
type host struct {
	t                            *testing.T
	name, address, space, folder string
	bmcPort                      int32
}

var sitesMade atomic.Int32

// newSite returns running hosts h1, h2 and so on. Each prepare may change a host's files before its first boot.
func newSite(t *testing.T, hosts int32, prepare ...func(*host)) *site {
	t.Helper()
	s := &site{t: t, number: sitesMade.Add(1)}
	// A test's own folder has too long a path for a socket.
	s.folder = filepath.Join(rig.Bed(t), fmt.Sprint("site", s.number))
	run(t, "", "ip", "link", "add", s.bridge(), "up", "type", "bridge")
	run(t, "", "ip", "address", "add", s.address(254)+"/24", "dev", s.bridge())

	var names strings.Builder
	fmt.Fprintln(&names, "127.0.0.1 localhost")
	for i := range hosts {
		h := s.addHost(i + 1)
		fmt.Fprintln(&names, h.address, h.name)
	}
	for _, h := range s.hosts {
		h.write("hosts", names.String())
		for _, step := range prepare {
			step(h)
		}
		h.firstBoot()
	}
	for _, h := range s.hosts {
		h.awaitDaemon()
	}
	return s
}

func (s *site) bridge() string { return fmt.Sprint("site", s.number) }

// shared is the folder that stands for storage which every host has.
func (s *site) shared() string { return filepath.Join(s.folder, "shared") }

// address returns one of the site's network. The tests and the loop have 254.
func (s *site) address(last int32) string { return fmt.Sprintf("10.99.%d.%d", s.number, last) }

func (s *site) addHost(number int32) *host {
	name := fmt.Sprint("h", number)
	h := &host{
		t: s.t, name: name, address: s.address(number), space: s.bridge() + name,
		folder: filepath.Join(s.folder, name), bmcPort: 9000 + 10*s.number + number,
	}
	s.hosts = append(s.hosts, h)
	run(s.t, "", "ip", "netns", "add", h.space)
	run(s.t, "", "ip", "link", "add", h.space, "master", s.bridge(),
		"type", "veth", "peer", "name", "eth0", "netns", h.space)
	run(s.t, "", "ip", "-n", h.space, "address", "add", h.address+"/24", "dev", "eth0")
	run(s.t, "", "ip", "-n", h.space, "link", "set", "eth0", "up")
	run(s.t, "", "ip", "-n", h.space, "link", "set", "lo", "up")

	h.write("name", h.name)
	h.write("space", h.space)
	h.write("etc/qemu.conf", qemuConf)
	// Hosts with one UUID refuse to migrate to each other.
	uuid := fmt.Sprintf("b0000000-0000-4000-8000-%06d%06d", s.number, number)
	h.write("etc/libvirtd.conf", fmt.Sprintf(daemonConf, uuid))
	return h
}

// harmless matches the lines of a console that are routine, or about what these hosts lack.
var harmless = regexp.MustCompile(
	`(?m)^.*(ethtool|dnsmasq|[Bb]us conn|DMI|dmidecode|/dev/kvm|security driver|tainted|End of file| info : ).*\n+`)

// probed holds the cache of the first daemon. Probing QEMU takes seconds of CPU, so the others get a copy.
var probed struct {
	sync.Mutex
	folder string
}

func (h *host) firstBoot() {
	const cache = "var/cache/libvirt/qemu/capabilities"
	h.t.Cleanup(func() {
		h.powerOff()
		if h.t.Failed() {
			h.t.Logf("the console of %s:\n%s", h.name, harmless.ReplaceAllString(h.read("console"), ""))
		}
	})
	h.startBMC()

	probed.Lock()
	defer probed.Unlock()
	if probed.folder != "" {
		require.NoError(h.t, os.CopyFS(h.path(cache), os.DirFS(probed.folder)))
		h.powerOn()
		return
	}
	h.powerOn()
	h.awaitDaemon()
	h.virsh("capabilities")
	probed.folder = h.path(cache)
}

func (h *host) startBMC() {
	bmc := exec.CommandContext(h.t.Context(), "bmc", fmt.Sprint(h.bmcPort))
	bmc.Dir = h.folder
	require.NoError(h.t, bmc.Start())
	h.t.Cleanup(func() { _ = bmc.Wait() })
	rig.Await(h.t, "the BMC listens", func() bool {
		sockets, _ := os.ReadFile("/proc/net/udp")
		return strings.Contains(string(sockets), fmt.Sprintf(": 0100007F:%04X ", h.bmcPort))
	})
}

// uri is the daemon's address on the site's network, and socket its Unix socket, which needs no network.
func (h *host) uri() string    { return "qemu+tcp://" + h.address + "/system" }
func (h *host) socket() string { return h.path("run/libvirt/libvirt-sock") }

// powerOn and powerOff go behind the BMC's back. With the power, the host's guests end.
func (h *host) powerOn()  { run(h.t, h.folder, "host", "on") }
func (h *host) powerOff() { run(h.t, h.folder, "host", "off") }
func (h *host) on() bool  { return h.has("pid") }

// unplug leaves the host and its guests running, and drops all that is sent to it until plugIn.
func (h *host) unplug() { run(h.t, "", "ip", "link", "set", h.space, "down") }
func (h *host) plugIn() { run(h.t, "", "ip", "link", "set", h.space, "up") }

// commands returns what the BMC has done to the host.
func (h *host) commands() []string {
	return strings.FieldsFunc(h.read("calls"), func(r rune) bool { return r == '\n' })
}

func (h *host) awaitDaemon() {
	h.t.Helper()
	rig.Await(h.t, "the daemon of "+h.name+" answers", func() bool {
		return h.has("run/libvirt/libvirt-sock") && h.virshCommand("uri").Run() == nil
	})
}

func (h *host) virshCommand(args ...string) *exec.Cmd {
	connect := []string{"--quiet", "--connect", "qemu+unix:///system?socket=" + h.socket()}
	return exec.CommandContext(h.t.Context(), "virsh", append(connect, args...)...)
}

// virsh does what an administrator at the host would, and returns the output.
func (h *host) virsh(args ...string) string {
	h.t.Helper()
	out, err := h.virshCommand(args...).CombinedOutput()
	require.NoError(h.t, err, "virsh %s on %s: %s", args, h.name, out)
	return strings.TrimSpace(string(out))
}

func (h *host) path(name string) string { return filepath.Join(h.folder, name) }

func (h *host) has(name string) bool {
	_, err := os.Lstat(h.path(name))
	return !errors.Is(err, os.ErrNotExist)
}

func (h *host) read(name string) string {
	text, _ := os.ReadFile(h.path(name))
	return string(text)
}

func (h *host) write(name, text string) {
	h.t.Helper()
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(text), 0o600))
}

// run runs a program in a folder. It also serves a test's cleanup, when the test's context has ended.
func run(t *testing.T, folder, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), rig.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %s: %s", program, args, out)
}
