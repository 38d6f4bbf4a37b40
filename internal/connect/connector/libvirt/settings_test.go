package libvirt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector/libvirt"
)

func parse(keys string) (*config.Config, error) {
	return config.Parse("c.yaml", []byte("connectors: [{name: c, libvirt: {"+keys+"}}]"))
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		`hosts: [a]`:                                                 "needs a uri",
		`hosts: a, uri: "qemu:///system"`:                            "a list of names",
		`hosts: ["a[1-3]"], uri: "qemu:///system"`:                   "no patterns or ranges",
		`hosts: [a, b], uri: "qemu://x/system"`:                      "the same uri",
		`hosts: [a, b], uri: "qemu:///system"`:                       "give it a peer_uri",
		`hosts: [a], uri: "xen://a/system"`:                          "expected a URI",
		`hosts: [a], uri: "qemu://a/system?no_verify=1"`:             "always checked",
		`hosts: [a], uri: "qemu+ssh://me@a/system"`:                  "needs a login",
		`hosts: {a: {core: 1}}, uri: "qemu://a/system"`:              "unknown key",
		`hosts: [a], uri: "qemu://a/system", shared_paths: [/]`:      "a shared path",
		`hosts: [a], uri: "qemu://a/system", guests: [{names: [x]}]`: "say what holds",
	} {
		_, err := parse(keys)
		assert.ErrorContains(t, err, want, keys)
	}
}

func TestAHostsOwnKeysWin(t *testing.T) {
	loaded, err := parse(`uri: "qemu://${subject}/system", cores: 4, migration_address: "${subject}-fast", ` +
		`hosts: {a: {}, b: {uri: "qemu+tcp://[::1]:9/system", cores: 8, migration_address: "::2"}}`)
	require.NoError(t, err)
	var got []any
	for _, host := range loaded.Connectors[0].Settings.(libvirt.Settings).Hosts {
		got = append(got, host.PeerURI, host.MigrationURI, host.Cores)
	}
	assert.Equal(t, []any{"qemu+tls://a/system", "tcp://a-fast", 4, "qemu+tcp://[::1]:9/system", "tcp://[::2]", 8}, got)
}
