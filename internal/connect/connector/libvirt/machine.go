package libvirt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	lv "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/mapek-project/mapek/knowledge"
)

// mostNames is the longest list that libvirt's protocol has.
const mostNames = 16384

// resource is something that a guest names, and its host must have.
type resource struct {
	kind resourceKind
	name string
}

type resourceKind string

const (
	kindNetwork   resourceKind = "active network"
	kindInterface resourceKind = "bridge or interface"
	kindSecret    resourceKind = "secret"
	kindPool      resourceKind = "storage pool"
)

// machine is what a host has, apart from its guests. It never changes.
type machine struct {
	uuid  string
	cores int
	// memory includes hugePages, which only guests that ask for them can use.
	memory, hugePages knowledge.Megabytes
	// cpu is equal for hosts between which a guest can move that sees the CPU as it is.
	cpu    string
	pools  []pool
	has    map[resource]bool
	readAt time.Time
}

func readMachine(d daemon) (*machine, error) {
	_, memoryKiB, cpus, _, _, _, _, _, err := d.NodeGetInfo() //nolint:dogsled // the call returns all that
	if err != nil {
		return nil, err
	}
	m := &machine{
		cores:  int(cpus),
		memory: knowledge.Megabytes(memoryKiB / 1024),
		has:    map[resource]bool{},
		readAt: time.Now(),
	}
	for _, read := range []func(daemon) error{m.readCapabilities, m.readNames, m.readPools} {
		if err := read(d); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *machine) readCapabilities(d daemon) error {
	text, err := d.ConnectGetCapabilities()
	if err != nil {
		return err
	}
	var capabilities libvirtxml.Caps
	if err := capabilities.Unmarshal(text); err != nil {
		return fmt.Errorf("the host's capabilities: %w", err)
	}
	m.uuid = capabilities.Host.UUID
	cpu := orZero(capabilities.Host.CPU)
	var features []string
	for _, feature := range cpu.FeatureFlags {
		features = append(features, feature.Name)
	}
	slices.Sort(features)
	m.cpu = strings.Join(append(features, cpu.Arch, cpu.Vendor, cpu.Model), " ")
	for _, cell := range orZero(orZero(capabilities.Host.NUMA).Cells).Cells {
		// The first size is that of ordinary pages.
		for _, pages := range cell.PageInfo[min(1, len(cell.PageInfo)):] {
			m.hugePages += megabytesOfKiB(uint64(pages.Size) * pages.Count)
		}
	}
	return nil
}

// readNames lists the host's networks, interfaces and secrets. A list that the daemon refuses counts as empty,
// since it then lacks that driver.
func (m *machine) readNames(d daemon) error {
	lists := map[resourceKind]func(int32) ([]string, error){
		kindNetwork:   d.ConnectListNetworks,
		kindInterface: d.ConnectListInterfaces,
		kindSecret:    d.ConnectListSecrets,
	}
	for kind, list := range lists {
		names, err := list(mostNames)
		if unlessRefused(err) != nil {
			return err
		}
		for _, name := range names {
			m.has[resource{kind, name}] = true
			m.has[resource{kind: kind}] = true
		}
	}
	return nil
}

// lacks reports whether a resource is known to be missing. Many hosts cannot list their interfaces.
func (m *machine) lacks(needed resource) bool {
	return !m.has[needed] && (needed.kind != kindInterface || m.has[resource{kind: kindInterface}])
}

func (m *machine) readPools(d daemon) error {
	listed, _, err := d.ConnectListAllStoragePools(1, lv.ConnectListStoragePoolsActive)
	if err != nil {
		return unlessRefused(err)
	}
	for _, each := range listed {
		text, err := d.StoragePoolGetXMLDesc(each, 0)
		if unlessRefused(err) != nil {
			return err
		}
		// The disks of a pool that has gone, or cannot be read, count as local.
		if read, err := parsePool(text); err == nil {
			m.pools = append(m.pools, read)
			m.has[read.byName()] = true
			m.has[read.byPath()] = true
		}
	}
	return nil
}

// whyUnfit asks a host's libvirt why it could not run a platform. It returns "" if it could, or cannot tell.
func whyUnfit(d daemon, p platform) (string, error) {
	emulator, arch := optional(p.emulator), optional(p.arch)
	machineType, virtType := optional(p.machine), optional(p.virtType)
	_, err := d.ConnectGetDomainCapabilities(emulator, arch, machineType, virtType, 0)
	if refusedByDaemon(err) {
		return "its hypervisor cannot run the guest: " + oneLine(err), nil
	}
	if err != nil || p.cpu == "" {
		return "", err
	}
	flags := uint32(lv.ConnectCompareCPUFailIncompatible)
	_, err = d.ConnectCompareHypervisorCPU(emulator, arch, machineType, virtType, p.cpu, flags)
	if hasCode(err, lv.ErrCPUIncompatible) {
		return "its CPU does not suit the guest: " + oneLine(err), nil
	}
	return "", unlessRefused(err)
}

// oneLine returns a daemon's message in a length that suits a label.
func oneLine(err error) string {
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(err.Error()), " "))
}

// availableMemory returns what the host's kernel could give a guest now, or false if it does not say.
func availableMemory(d daemon) (_ knowledge.Megabytes, known bool, _ error) {
	const allCells, fields = -1, 4
	stats, _, err := d.NodeGetMemoryStats(fields, allCells, 0)
	if err != nil {
		return 0, false, unlessRefused(err)
	}
	var kib uint64
	for _, stat := range stats {
		if stat.Field == "free" || stat.Field == "buffers" || stat.Field == "cached" {
			kib += stat.Value
		}
	}
	return knowledge.Megabytes(kib / 1024), len(stats) > 0, nil
}
