package libvirt

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"libvirt.org/go/libvirtxml"

	"github.com/mapek-project/mapek/knowledge"
)

// disk is one layer of a guest's disk that is not on the network. With no path and no pool, it is surely local.
type disk struct {
	// target is its name in the guest, such as vda.
	target     string
	path, pool string
	// medium says that it is a file which the guest only reads, such as an ISO image.
	medium bool
}

func (d *definition) readDisk(written *libvirtxml.DomainDisk) {
	target := orZero(written.Target).Dev
	if written.Mirror != nil {
		d.pin(knowledge.CauseBusy, "a block job is running on its disk %s", target)
	}
	if written.Transient != nil {
		d.pin(knowledge.CauseLocalDisk, "it has a transient disk (%s)", target)
	}
	d.readSecrets(written.Auth, written.Encryption)
	d.readLayer(written.Source, disk{target: target, medium: written.ReadOnly != nil})
	// A backing file is only read too, but another file of that name would corrupt the disk.
	// The chain ends with an element that is empty, and so has no format.
	for backing := written.BackingStore; orZero(backing).Format != nil; backing = backing.BackingStore {
		d.readLayer(backing.Source, disk{target: target})
	}
}

func (d *definition) readLayer(source *libvirtxml.DomainDiskSource, layer disk) {
	if source == nil {
		return
	}
	d.readSecrets(orZero(source.Network).Auth, source.Encryption)
	if source.DataStore != nil {
		d.readLayer(source.DataStore.Source, layer)
	}
	switch {
	case source.Network != nil && !slices.ContainsFunc(source.Network.Hosts, isLocalServer):
		return
	case source.Volume != nil:
		layer.pool = source.Volume.Pool
	case source.File != nil:
		layer.path = source.File.File
	case source.Block != nil:
		layer.path = source.Block.Dev
		layer.medium = false
	default:
		layer.medium = false
	}
	emptyDrive := layer.path+layer.pool == "" && (source.File != nil || source.Block != nil || source.Volume != nil)
	if !emptyDrive {
		d.disks = append(d.disks, layer)
	}
}

// isLocalServer reports whether a network disk would be another disk on another host.
func isLocalServer(server libvirtxml.DomainDiskSourceHost) bool {
	address, _ := netip.ParseAddr(server.Name) // a name is no loopback address
	return server.Socket != "" || server.Name == "localhost" || address.IsLoopback()
}

func (d *definition) readSecrets(login *libvirtxml.DomainDiskAuth, encryption *libvirtxml.DomainDiskEncryption) {
	for _, secret := range append(slices.Clone(orZero(encryption).Secrets), *orZero(orZero(login).Secret)) {
		if secret.UUID != "" {
			d.needs = append(d.needs, resource{kindSecret, secret.UUID})
		}
	}
}

// pool is one of a host's active storage pools.
type pool struct {
	name, kind string
	// path is where its volumes appear.
	path string
	// origin names the server and the export of a pool on the network. It is "" for any other.
	origin string
	// iqn is the target of an iSCSI pool.
	iqn string
}

var networkPools = []string{"netfs", "gluster", "rbd", "iscsi", "iscsi-direct", "vstorage"}

func parsePool(text string) (pool, error) {
	var written libvirtxml.StoragePool
	if err := written.Unmarshal(text); err != nil {
		return pool{}, err
	}
	read := pool{name: written.Name, kind: written.Type, path: orZero(written.Target).Path}
	if !slices.Contains(networkPools, written.Type) {
		return read, nil
	}
	source := orZero(written.Source)
	var servers []string
	for _, server := range source.Host {
		servers = append(servers, server.Name)
	}
	slices.Sort(servers)
	if len(source.Device) > 0 {
		read.iqn = source.Device[0].Path
	}
	export := cmp.Or(read.iqn, path.Join(source.Name, orZero(source.Dir).Path))
	read.origin = strings.Join(servers, ",") + ":" + export
	return read, nil
}

// holds reports whether a path is a volume of a pool on the network.
func (p pool) holds(file string) bool {
	if p.origin == "" || p.path == "" || !isWithin(file, p.path) {
		return false
	}
	// An iSCSI pool's path is /dev/disk/by-path, where the host's own disks appear too.
	return p.kind != "iscsi" || strings.Contains(file, "-iscsi-"+p.iqn+"-lun-")
}

// byName is what a host needs for a disk that names the pool, and byPath for one that names a file in it.
func (p pool) byName() resource {
	return resource{kindPool, fmt.Sprintf("%s (%s)", p.name, cmp.Or(p.origin, p.path))}
}

func (p pool) byPath() resource { return resource{kindPool, p.origin + " at " + p.path} }

func isWithin(file, folder string) bool {
	rest, found := strings.CutPrefix(path.Clean(file), path.Clean(folder))
	return found && (rest == "" || rest[0] == '/')
}

// storage is what is known to be shared, as one host sees it.
type storage struct {
	pools       []pool
	sharedPaths []string
}

// locate reports whether a disk is shared, and what another host needs in order to see it.
// libvirt's own check is not enough: it takes every block device for shared, even a local volume.
func (s storage) locate(layer disk) (needs []resource, shared bool) {
	for _, p := range s.pools {
		if layer.pool == p.name && (p.origin != "" || s.declared(p.path)) {
			return []resource{p.byName()}, true
		}
	}
	if s.declared(layer.path) {
		return nil, true
	}
	for _, p := range s.pools {
		if p.holds(layer.path) {
			return []resource{p.byPath()}, true
		}
	}
	return nil, false
}

func (s storage) declared(file string) bool {
	return slices.ContainsFunc(s.sharedPaths, func(folder string) bool { return isWithin(file, folder) })
}
