package libvirt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// cluster stands in for some daemons. The bed in internal/testkit/beds/libvirt has real ones.
type cluster struct {
	sync.Mutex
	hosts    map[string]*standInHost
	settings Settings
	guests   int
	// changesLeft is how many more changes the connector lives to make, or negative for any number.
	changesLeft int
	// changed is called after each change.
	changed func()
}

type standInHost struct {
	silent            bool
	cpu               string
	networks, secrets []string
	// interfaces is nil if it cannot list them.
	interfaces []string
	// pools has the XML of each.
	pools   []string
	domains []*domain
}

type domain struct {
	lv.Domain
	state                          lv.DomainState
	autostart, transient, sends    bool
	ran, delayed                   time.Duration
	elements, devices, marks, note string
}

func nfsPool(name, export, mount string) string {
	return fmt.Sprintf(`<pool type="netfs"><name>%s</name><source><host name="filer"/><dir path=%q/></source>
		<target><path>%s</path></target></pool>`, name, export, mount)
}

func newCluster(names ...string) *cluster {
	c := &cluster{hosts: map[string]*standInHost{}, changesLeft: -1, changed: func() {}}
	c.settings.SharedPaths = []string{"/srv/vm"}
	for _, name := range names {
		c.hosts[name] = &standInHost{
			networks: []string{"default"},
			pools:    []string{nfsPool("nfs", "/vm", "/mnt/nfs")},
		}
		c.settings.Hosts = append(c.settings.Hosts, Host{Name: name, PeerURI: name})
	}
	return c
}

// add makes a running guest of 1,024 MB.
func (c *cluster) add(host string, d domain) *domain {
	c.guests++
	d.Name = fmt.Sprint("g", c.guests)
	d.UUID = lv.UUID{0, 0, byte(c.guests >> 8), byte(c.guests)}
	d.ID = int32(c.guests)
	d.state = lv.DomainRunning
	c.hosts[host].domains = append(c.hosts[host].domains, &d)
	return &d
}

// connector returns a new one, as after a restart.
func (c *cluster) connector(t testing.TB) *Connector {
	options := connector.Options{Actions: []string{knowledge.DoMigrate}, Every: 10 * time.Second, Timeout: time.Minute}
	made := newConnector(c.settings, options, func(_ context.Context, host *Host, _ timeouts) (daemon, error) {
		if c.hosts[host.Name].silent {
			return nil, errors.New("no route")
		}
		return &standIn{cluster: c, standInHost: c.hosts[host.Name], name: host.Name}, nil
	})
	t.Cleanup(made.Close)
	return made
}

type standIn struct {
	daemon // the calls that no test makes
	*cluster
	*standInHost
	name string
}

func (*standIn) end(error)    {}
func (*standIn) ended() error { return nil }

// NodeGetInfo gives 4 cores, and room for three guests beside the reserve.
func (*standIn) NodeGetInfo() (_ [32]int8, memoryKiB uint64, cpus, _, _, _, _, _ int32, _ error) {
	return [32]int8{}, 4 << 20, 4, 0, 0, 0, 0, 0, nil
}

func (*standIn) NodeGetMemoryStats(int32, int32, uint32) ([]lv.NodeGetMemoryStats, int32, error) {
	return nil, 0, lv.ErrUnsupported
}

func (s *standIn) ConnectGetCapabilities() (string, error) {
	const text = "<capabilities><host><uuid>%s</uuid><cpu><model>%s</model></cpu></host></capabilities>"
	return fmt.Sprintf(text, s.name, s.cpu), nil
}

func (*standIn) ConnectGetDomainCapabilities(
	_, _, _, _ lv.OptString, _ lv.ConnectGetDomainCapabilitiesFlags,
) (string, error) {
	return "", nil
}

func (s *standIn) ConnectCompareHypervisorCPU(_, _, _, _ lv.OptString, cpu string, _ uint32) (int32, error) {
	if s.cpu == "old" && strings.Contains(cpu, "avx2") {
		return 0, lv.Error{Code: uint32(lv.ErrCPUIncompatible), Message: "no avx2"}
	}
	return int32(lv.CPUCompareSuperset), nil
}

func (*standIn) ConnectGetLibVersion() (uint64, error)         { return 9e6, nil }
func (s *standIn) ConnectListNetworks(int32) ([]string, error) { return s.networks, nil }
func (s *standIn) ConnectListSecrets(int32) ([]string, error)  { return s.secrets, nil }

func (s *standIn) ConnectListInterfaces(int32) ([]string, error) {
	if s.interfaces == nil {
		return nil, lv.ErrUnsupported
	}
	return s.interfaces, nil
}

func (s *standIn) ConnectListAllStoragePools(
	int32,
	lv.ConnectListAllStoragePoolsFlags,
) (pools []lv.StoragePool, _ uint32, _ error) {
	for i := range s.pools {
		pools = append(pools, lv.StoragePool{UUID: lv.UUID{byte(i)}})
	}
	return pools, uint32(len(pools)), nil
}

func (s *standIn) StoragePoolGetXMLDesc(pool lv.StoragePool, _ lv.StorageXMLFlags) (string, error) {
	return s.pools[pool.UUID[0]], nil
}

func param(field string, value any) lv.TypedParam {
	return lv.TypedParam{Field: field, Value: lv.TypedParamValue{I: value}}
}

func (s *standIn) ConnectGetAllDomainStats([]lv.Domain, uint32, uint32) (records []lv.DomainStatsRecord, _ error) {
	s.Lock()
	defer s.Unlock()
	if s.silent {
		return nil, errors.New("no answer")
	}
	for _, d := range s.domains {
		var reason lv.DomainPausedReason
		if d.state == lv.DomainPaused {
			reason = lv.DomainPausedMigration
		}
		records = append(records, lv.DomainStatsRecord{Dom: d.Domain, Params: []lv.TypedParam{
			param("state.state", int32(d.state)), param("state.reason", int32(reason)),
			param("vcpu.0.time", uint64(d.ran)), param("vcpu.0.delay", uint64(d.delayed)),
		}})
	}
	return records, nil
}

func (s *standIn) ConnectListAllDomains(
	_ int32,
	flag lv.ConnectListAllDomainsFlags,
) (all []lv.Domain, _ uint32, _ error) {
	s.Lock()
	defer s.Unlock()
	for _, d := range s.domains {
		if flag == lv.ConnectListDomainsAutostart && d.autostart ||
			flag == lv.ConnectListDomainsTransient && d.transient {
			all = append(all, d.Domain)
		}
	}
	return all, 0, nil
}

// with calls use on a domain, under the lock.
func (s *standIn) with(wanted lv.Domain, use func(*domain) error) error {
	s.Lock()
	defer s.Unlock()
	for _, d := range s.domains {
		if d.UUID == wanted.UUID {
			return use(d)
		}
	}
	return lv.Error{Code: uint32(lv.ErrNoDomain)}
}

func (s *standIn) change(wanted lv.Domain, apply func(*domain)) error {
	return s.with(wanted, func(d *domain) error {
		if s.changesLeft == 0 {
			return errors.New("the connector is dead")
		}
		s.changesLeft--
		apply(d)
		s.changed()
		return nil
	})
}

func (s *standIn) DomainGetXMLDesc(wanted lv.Domain, _ lv.DomainXMLFlags) (text string, err error) {
	err = s.with(wanted, func(d *domain) error {
		text = fmt.Sprintf(`<domain type="kvm"><name>%s</name><metadata>%s%s</metadata><memory>1048576</memory>`+
			`<vcpu>2</vcpu>%s<devices><input type="mouse" bus="ps2"/>%s</devices></domain>`,
			d.Name, d.marks, d.note, d.elements, d.devices)
		return nil
	})
	return text, err
}

func (*standIn) DomainGetControlInfo(lv.Domain, uint32) (_, _ uint32, _ uint64, _ error) {
	return 0, 0, 0, nil
}

func (s *standIn) DomainGetJobStats(
	wanted lv.Domain,
	_ lv.DomainGetJobStatsFlags,
) (kind int32, params []lv.TypedParam, err error) {
	err = s.with(wanted, func(d *domain) error {
		if d.sends {
			kind = int32(lv.DomainJobUnbounded)
			params = append(params, param("operation", int32(lv.DomainJobOperationStrMigrationOut)))
			params = append(params, param("data_processed", uint64(300<<20)))
		}
		return nil
	})
	return kind, params, err
}

func (s *standIn) DomainSetMetadata(
	wanted lv.Domain,
	_ int32,
	element, _, space lv.OptString,
	_ lv.DomainModificationImpact,
) error {
	return s.change(wanted, func(d *domain) {
		d.note = strings.Replace(strings.Join(element, ""), " ", fmt.Sprintf(" xmlns=%q ", space[0]), 1)
	})
}

func (s *standIn) DomainSetAutostart(wanted lv.Domain, flag int32) error {
	return s.change(wanted, func(d *domain) { d.autostart = flag != 0 })
}

// DomainMigratePerform3Params loses autostart, as libvirt does.
func (s *standIn) DomainMigratePerform3Params(
	wanted lv.Domain, peer lv.OptString, _ []lv.TypedParam, _ []byte, _ lv.DomainMigrateFlags,
) ([]byte, error) {
	return nil, s.change(wanted, func(d *domain) {
		var others []*domain
		for _, other := range s.domains {
			if other != d {
				others = append(others, other)
			}
		}
		s.domains = others
		d.autostart = false
		s.hosts[peer[0]].domains = append(s.hosts[peer[0]].domains, d)
	})
}
