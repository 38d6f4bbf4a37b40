package libvirt

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// Settings say which hosts there are, how to reach them, and how guests move between them.
type Settings struct {
	// Hosts are in the order of their names.
	Hosts []Host
	TLS   endpoint.TLS
	SSH   endpoint.SSHKeys
	// SharedPaths are folders and devices that are the same storage on every host.
	SharedPaths []string
	Migration   Migration
	Guests      []GuestRule
}

// Host is one hypervisor.
type Host struct {
	Name    string
	Address Address
	// PeerURI is how another host's daemon reaches this one's.
	PeerURI string
	// MigrationURI is where it takes a guest's memory. If it is empty, its daemon chooses.
	MigrationURI string
	// Cores and Memory replace what the host reports, unless they are 0.
	Cores  int
	Memory knowledge.Megabytes
	// Reserve is the memory that guests may not hold, or nil for the default.
	Reserve *knowledge.Megabytes
	Labels  map[string]string
}

// Migration is how a guest's memory is copied.
type Migration struct {
	// BandwidthMiB bounds each migration, in MiB a second. With 0 the guest's own limit holds.
	BandwidthMiB uint64
	// AutoConverge slows a guest that changes its memory faster than that is copied.
	AutoConverge bool
	// Encrypt sends the memory over QEMU's own TLS.
	Encrypt bool
}

// GuestRule says of the guests that it selects, by name or UUID, what their metadata could say too.
type GuestRule struct {
	Guests    knowledge.Selector
	Protected bool
	Apart     string
}

// Describe implements [connector.Settings].
func (Settings) Describe() connector.Description {
	return connector.Description{
		Surveys:   true,
		Offers:    []string{knowledge.DoMigrate},
		Placement: knowledge.PlacementLive,
	}
}

// Entry is the settings as they are written in a config file.
type Entry struct {
	Defaults hostKeys `yaml:",inline"`
	// Hosts is a list of names, or a table of hostEntry by name.
	Hosts yamlfile.At[yamlfile.Node] `yaml:"hosts,required"`
	TLS   struct {
		CA   setting.Text `yaml:"ca"`
		Cert setting.Text `yaml:"cert"`
		Key  setting.Text `yaml:"key"`
	} `yaml:"tls"`
	SSH yamlfile.At[struct {
		Key        setting.Secret `yaml:"key,required"`
		Passphrase setting.Secret `yaml:"passphrase"`
		KnownHosts setting.Text   `yaml:"known_hosts,required"`
	}] `yaml:"ssh"`
	SharedPaths []setting.Text `yaml:"shared_paths"`
	Migration   struct {
		BandwidthMiB uint32            `yaml:"bandwidth_mib_s"`
		AutoConverge yamlfile.At[bool] `yaml:"auto_converge"`
		Encrypt      bool              `yaml:"encrypt"`
	} `yaml:"migration"`
	Guests []guestEntry `yaml:"guests"`
}

// hostKeys may be given for all hosts, and for one.
type hostKeys struct {
	URI              setting.Text     `yaml:"uri"`
	PeerURI          setting.Text     `yaml:"peer_uri"`
	MigrationAddress setting.Text     `yaml:"migration_address"`
	Cores            yamlfile.At[int] `yaml:"cores"`
	Memory           yamlfile.At[int] `yaml:"memory_mb"`
	Reserve          yamlfile.At[int] `yaml:"reserve_mb"`
}

type hostEntry struct {
	Keys    hostKeys          `yaml:",inline"`
	Labels  map[string]string `yaml:"labels"`
	Drained setting.Text      `yaml:"drained"`
}

type guestEntry struct {
	Names     yamlfile.At[[]setting.Text] `yaml:"names,required"`
	Protected bool                        `yaml:"protected"`
	Apart     setting.Text                `yaml:"apart"`
}

// Check implements [connector.Entry].
func (e Entry) Check() connector.Settings {
	ssh := e.SSH.Value
	settings := Settings{
		Hosts: e.hosts(),
		TLS:   e.tls(),
		SSH: endpoint.SSHKeys{
			Key:        setting.SecretOnly("key", ssh.Key),
			Passphrase: setting.SecretOnly("passphrase", ssh.Passphrase),
			KnownHosts: setting.Path("known_hosts", ssh.KnownHosts),
		},
		Migration: Migration{
			BandwidthMiB: uint64(e.Migration.BandwidthMiB),
			AutoConverge: e.Migration.AutoConverge.Value || !e.Migration.AutoConverge.Given,
			Encrypt:      e.Migration.Encrypt,
		},
	}
	if settings.uses(transportSSH) && !e.SSH.Given {
		e.SSH.Place.Report("qemu+ssh needs a login: add ssh: {key: {file: PATH}, known_hosts: PATH}")
	}
	for _, shared := range e.SharedPaths {
		if shared.OK && (!path.IsAbs(shared.Value) || path.Clean(shared.Value) == "/") {
			shared.Place.Report("a shared path is a folder or a device of the hosts, such as /srv/vm")
		}
		settings.SharedPaths = append(settings.SharedPaths, path.Clean(shared.Value))
	}
	for _, rule := range e.Guests {
		settings.Guests = append(settings.Guests, rule.checked())
	}
	return settings
}

// uses reports whether any host is reached by a transport.
func (s Settings) uses(by transport) bool {
	return slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Address.Transport == by })
}

// tls defaults to the files that libvirt's own clients read.
func (e Entry) tls() endpoint.TLS {
	if e.TLS.Cert.Given != e.TLS.Key.Given {
		e.TLS.Cert.Place.Report("cert and key go together")
	}
	return endpoint.TLS{
		CA:   cmp.Or(setting.Path("ca", e.TLS.CA), "/etc/pki/CA/cacert.pem"),
		Cert: cmp.Or(setting.Path("cert", e.TLS.Cert), "/etc/pki/libvirt/clientcert.pem"),
		Key:  cmp.Or(setting.Path("key", e.TLS.Key), "/etc/pki/libvirt/private/clientkey.pem"),
	}
}

// hostEntries reads hosts in either of its forms.
func (e Entry) hostEntries() (entries yamlfile.Map[hostEntry]) {
	if !e.Hosts.OK {
		return nil
	}
	written := &e.Hosts.Value
	if len(written.Items)+len(written.Entries) == 0 {
		written.Place.Report("hosts is a list of names, such as [h1, h2], or a table by name")
		return nil
	}
	if written.Kind == yamlfile.Mapping {
		written.Decode("hosts", &entries)
		return entries
	}
	var names []setting.Text
	written.Decode("hosts", &names)
	for _, name := range names {
		if name.OK {
			entries = append(entries, yamlfile.Entry[hostEntry]{Key: name.Value, Place: name.Place})
		}
	}
	return entries
}

// hostName matches a name that can stand in a URI and in a label's name.
var hostName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,252}$`)

func (e Entry) hosts() (hosts []Host) {
	e.Defaults.checkNumbers()
	entries := e.hostEntries()
	for _, entry := range entries {
		if !hostName.MatchString(entry.Key) {
			entry.Place.Report(
				"a host's name is made of letters, digits, dots, dashes and _, with no patterns or ranges",
			)
			continue
		}
		host, readable := e.host(entry, len(entries) > 1)
		if !readable {
			break // the mistake is likely to be in a key that the other hosts share
		}
		if slices.ContainsFunc(hosts, func(other Host) bool { return reportClash(entry.Place, host, other) }) {
			break
		}
		hosts = append(hosts, host)
	}
	slices.SortFunc(hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts
}

// reportClash reports two hosts that are one.
func reportClash(at yamlfile.Place, host, other Host) (clashes bool) {
	switch {
	case host.Name == other.Name:
		at.Report("host %q is listed twice", host.Name)
	case host.Address == other.Address:
		at.Report("hosts %q and %q have the same uri: put ${subject} in it", other.Name, host.Name)
	case host.PeerURI == other.PeerURI:
		at.Report("hosts %q and %q have the same peer_uri: put ${subject} in it", other.Name, host.Name)
	default:
		return false
	}
	return true
}

func (e Entry) host(entry yamlfile.Entry[hostEntry], hasPeers bool) (_ Host, readable bool) {
	entry.Value.Keys.checkNumbers()
	keys := entry.Value.Keys.over(e.Defaults)
	host := Host{
		Name:   entry.Key,
		Cores:  keys.Cores.Value,
		Memory: knowledge.Megabytes(keys.Memory.Value),
		Labels: map[string]string{},
	}
	if keys.Reserve.Given {
		host.Reserve = new(knowledge.Megabytes(keys.Reserve.Value))
	}
	if host.Memory > 0 && keys.Reserve.Value >= keys.Memory.Value {
		keys.Reserve.Place.Report("reserve_mb leaves host %q no memory for guests", host.Name)
	}
	maps.Copy(host.Labels, entry.Value.Labels)
	if reason := setting.Filled("drained", entry.Value.Drained); reason != "" {
		host.Labels[knowledge.LabelDrained] = reason
	}
	if !keys.URI.Given {
		entry.Place.Report("host %q needs a uri, such as qemu+tls://${subject}/system", host.Name)
		return host, false
	}
	if !keys.readAddresses(&host) {
		return host, false
	}
	if host.PeerURI == "" && hasPeers {
		keys.URI.Place.Report("other hosts cannot reach %q by a local socket: give it a peer_uri", host.Name)
		return host, false
	}
	return host, true
}

func (k hostKeys) checkNumbers() {
	yamlfile.Within(k.Cores, "cores", 1, 1<<16)
	yamlfile.Within(k.Memory, "memory_mb", 1, math.MaxInt32)
	yamlfile.Within(k.Reserve, "reserve_mb", 0, math.MaxInt32)
}

// over returns a host's own keys, with the defaults for those that it leaves out.
func (k hostKeys) over(defaults hostKeys) hostKeys {
	return hostKeys{
		URI:              givenOr(k.URI, defaults.URI),
		PeerURI:          givenOr(k.PeerURI, defaults.PeerURI),
		MigrationAddress: givenOr(k.MigrationAddress, defaults.MigrationAddress),
		Cores:            givenOr(k.Cores, defaults.Cores),
		Memory:           givenOr(k.Memory, defaults.Memory),
		Reserve:          givenOr(k.Reserve, defaults.Reserve),
	}
}

func givenOr[T any](own, fallback yamlfile.At[T]) yamlfile.At[T] {
	if own.Given {
		return own
	}
	return fallback
}

// readAddresses fills in a host's three addresses, and reports whether all could be read.
func (k hostKeys) readAddresses(host *Host) bool {
	address, hasAddress := readAddress(k.URI, host.Name, parseAddress)
	peer, hasPeer := readAddress(k.PeerURI, host.Name, parsePeerURI)
	migration, hasMigration := readAddress(k.MigrationAddress, host.Name, parseMigrationAddress)
	host.Address = address
	host.PeerURI = cmp.Or(peer, address.peerURI())
	host.MigrationURI = migration
	return hasAddress && hasPeer && hasMigration
}

// readAddress fills a host's name into a key and parses it. A key that is left out is zero.
func readAddress[T any](template setting.Text, host string, parse func(string) (T, error)) (address T, ok bool) {
	if !template.Given {
		return address, true
	}
	if _, readable := setting.SampleAddress(template); !readable {
		return address, false
	}
	text, err := setting.HostAddress(setting.Template(template), host)
	if err == nil {
		address, err = parse(text)
	}
	if err != nil {
		template.Place.Report("%v", err)
	}
	return address, err == nil
}

func (e guestEntry) checked() GuestRule {
	rule := GuestRule{Protected: e.Protected, Apart: setting.Filled("apart", e.Apart)}
	if e.Names.OK && len(e.Names.Value) == 0 {
		e.Names.Place.Report(`names is empty: list some, or write ["*"] for all`)
	}
	if e.Names.OK && !e.Protected && !e.Apart.Given {
		e.Names.Place.Report("say what holds for these guests: protected: true, or apart: GROUP")
	}
	for _, name := range e.Names.Value {
		if _, err := path.Match(name.Value, ""); err != nil {
			name.Place.Report("%.60q is not a name or a pattern", name.Value)
		}
		rule.Guests.Names = append(rule.Guests.Names, name.Value)
	}
	return rule
}
