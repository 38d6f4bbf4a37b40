package libvirt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func TestAGuestIsBarredFromAHostThatLacksWhatItNames(t *testing.T) {
	const (
		secret  = "0a81f5b2-8403-7b23-c8d6-21ccc2f80d6f"
		network = `<interface type="network"><source network="default"/></interface>`
		bridge  = `<interface type="bridge"><source bridge="br0"/></interface>`
		direct  = `<interface type="direct"><source dev="eth0"/></interface>`
		auth    = `<auth username="vm"><secret type="ceph" uuid="` + secret + `"/></auth>`
		luks    = `<encryption format="luks"><secret type="passphrase" uuid="` + secret + `"/></encryption>`
	)
	ceph := diskXML("network", `<source protocol="rbd"><host name="ceph"/>`+auth+`</source>`)
	encrypted := diskXML("file", `<source file="/srv/vm/a"/>`+luks)
	volume := diskXML("volume", `<source pool="nfs" volume="a"/>`)
	file := diskXML("file", `<source file="/mnt/nfs/a"/>`)

	noNetwork := func(h *standInHost) { h.networks = []string{"other"} }
	noSecret := func(h *standInHost) { h.secrets = nil }
	noPool := func(h *standInHost) { h.pools = nil }
	interfaces := func(names ...string) func(*standInHost) {
		return func(h *standInHost) { h.interfaces = names }
	}
	onlyPool := func(name, export, mount string) func(*standInHost) {
		return func(h *standInHost) { h.pools = []string{nfsPool(name, export, mount)} }
	}
	const byName, byPath = "storage pool nfs (filer:/vm)", "storage pool filer:/vm at /mnt/nfs"

	for name, c := range map[string]struct {
		devices string
		differ  func(*standInHost)
		// lacks is "" if the guest may go there all the same.
		lacks string
	}{
		"a network":                     {network, noNetwork, "active network default"},
		"a bridge":                      {bridge, interfaces("eth0"), "bridge or interface br0"},
		"an interface":                  {direct, interfaces("br0"), "bridge or interface eth0"},
		"interfaces are not listed":     {bridge, interfaces(), ""},
		"the secret of a login":         {ceph, noSecret, "secret " + secret},
		"the secret of an encryption":   {encrypted, noSecret, "secret " + secret},
		"a secret that it does not use": {file, noSecret, ""},
		"a volume's pool":               {volume, noPool, byName},
		"a volume's export":             {volume, onlyPool("nfs", "/other", "/mnt/nfs"), byName},
		"the name of a volume's pool":   {volume, onlyPool("other", "/vm", "/mnt/nfs"), byName},
		"a volume's mount point":        {volume, onlyPool("nfs", "/vm", "/mnt/other"), ""},
		"a file's pool":                 {file, noPool, byPath},
		"a file's export":               {file, onlyPool("nfs", "/other", "/mnt/nfs"), byPath},
		"a file's mount point":          {file, onlyPool("nfs", "/vm", "/mnt/other"), byPath},
		"the name of a file's pool":     {file, onlyPool("other", "/vm", "/mnt/nfs"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newCluster("source", "alike", "odd")
			for _, host := range cluster.hosts {
				host.interfaces = []string{"br0", "eth0"}
				host.secrets = []string{secret}
			}
			c.differ(cluster.hosts["odd"])
			g := cluster.add("source", domain{devices: c.devices})
			made := cluster.connector(t)
			labels := survey(t, made).Tasks[0].Labels
			require.Empty(t, labels[knowledge.LabelPinned])
			assert.NotContains(t, labels, knowledge.LabelBarred+"alike")

			err := migrate(t.Context(), made, g, "source", "odd")
			if c.lacks == "" {
				assert.NotContains(t, labels, knowledge.LabelBarred+"odd")
				assert.NoError(t, err)
				return
			}
			assert.Equal(t, "it lacks the "+c.lacks, labels[knowledge.LabelBarred+"odd"])
			require.ErrorContains(t, err, "it lacks the "+c.lacks)
			assert.Empty(t, cluster.hosts["odd"].domains)
			assert.NoError(t, migrate(t.Context(), made, g, "source", "alike"))
		})
	}
}
