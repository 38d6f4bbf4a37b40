//go:build bed

package libvirt

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/internal/testkit/certtest"
)

// enrol gives a host the certificates of a server and of a client, under the names that libvirt expects.
func enrol(a *certtest.Authority, h *host, folder string) {
	h.write(folder+"/cacert.pem", a.PEM)
	for _, role := range []string{"server", "client"} {
		certificate, key := a.Issue(&x509.Certificate{
			Subject: pkix.Name{
				CommonName: h.name,
			},
			DNSNames:    []string{h.name},
			IPAddresses: []net.IP{net.ParseIP(h.address)},
			KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		})
		// The daemon reads servercert.pem, and QEMU server-cert.pem.
		for _, dash := range []string{"", "-"} {
			h.write(folder+"/"+role+dash+"cert.pem", certificate)
			h.write(folder+"/"+role+dash+"key.pem", key)
		}
	}
	h.write(folder+"/ca-cert.pem", a.PEM)
}

const daemonTLS = `ca_file = "/etc/libvirt/pki/cacert.pem"
cert_file = "/etc/libvirt/pki/servercert.pem"
key_file = "/etc/libvirt/pki/serverkey.pem"
`

// startSSHD serves the keys in the host's own /etc/libvirt, and reads nothing of this machine's sshd.
const startSSHD = `mkdir -p /run/sshd
/usr/sbin/sshd -e -f /dev/null -h /etc/libvirt/host_key -o AuthorizedKeysFile=/etc/libvirt/user_key.pub \
  -o StrictModes=no -o PasswordAuthentication=no -o ForceCommand=/bin/false
`

func TestGuestsMoveOverTLSOverSSHAndOverASocket(t *testing.T) {
	t.Parallel()
	trusted := certtest.NewAuthority(t)
	s := newSite(t, 2, func(h *host) {
		enrol(trusted, h, "etc/pki")
		h.write("etc/libvirtd.conf", strings.Replace(h.read("etc/libvirtd.conf"), "listen_tls = 0\n", daemonTLS, 1))
		h.write("etc/qemu.conf", h.read("etc/qemu.conf")+`migrate_tls_x509_cert_dir = "/etc/libvirt/pki"`+"\n")
		for _, key := range []string{"etc/host_key", "etc/user_key"} {
			run(t, h.folder, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
		}
		h.write("start", startSSHD)
	})
	one, other := s.hosts[0], s.hosts[1]
	g := s.start(one, spec{name: "traveller", autostart: true})
	s.watch()
	open := func(uri func(*host) string, keys string) link {
		return openLink(s, fmt.Sprintf(`hosts: {h1: {uri: %q}, h2: {uri: %q}}, `+
			`peer_uri: "qemu+tls://${subject}/system?pkipath=/etc/libvirt/pki", %s`, uri(one), uri(other), keys))
	}

	overTLS := func(h *host) string { return "qemu+tls://" + h.address + "/system" }
	tlsKeys := func(ca, client string) string {
		return fmt.Sprintf(
			"tls: {ca: h1/%s/cacert.pem, cert: h1/%s/clientcert.pem, key: h1/%[2]s/clientkey.pem}",
			ca,
			client,
		)
	}
	l := open(overTLS, tlsKeys("etc/pki", "etc/pki")+", migration: {encrypt: true, bandwidth_mib_s: 500}")
	assert.Empty(t, l.examined())
	require.NoError(t, l.move(t.Context(), g, one, other))
	assert.Equal(t, other, g.awaitSettled())
	enrol(certtest.NewAuthority(t), one, "stranger")
	assert.Contains(t, open(overTLS, tlsKeys("stranger", "etc/pki")).examined(), "unknown authority")
	assert.Contains(t, open(overTLS, tlsKeys("etc/pki", "stranger")).examined(), "does not accept the certificate")

	other.write("etc/user_key.pub", one.read("etc/user_key.pub"))
	overSSH := func(h *host) string { return "qemu+ssh://root@" + h.address + "/system" }
	sshKeys := func(keyOfOther string) string {
		known := one.address + " " + one.read("etc/host_key.pub") + other.address + " " + keyOfOther
		require.NoError(t, os.WriteFile(filepath.Join(s.folder, "known_hosts"), []byte(known), 0o600))
		return `ssh: {key: {file: h1/etc/user_key}, known_hosts: known_hosts}, migration_address: "${subject}"`
	}
	l = open(overSSH, sshKeys(other.read("etc/host_key.pub")))
	rig.Await(t, "both hosts answer over SSH", func() bool { return l.examined() == "" })
	require.NoError(t, l.move(t.Context(), g, other, one))
	assert.Equal(t, one, g.awaitSettled())
	assert.Regexp(t, `^reach h2 .* does not vouch for the host key .*must fix: true`,
		open(overSSH, sshKeys(one.read("etc/host_key.pub"))).examined())

	l = open(func(h *host) string { return "qemu+unix:///system?socket=" + h.socket() }, "cores: 1")
	require.NoError(t, l.move(t.Context(), g, one, other))
	assert.Equal(t, other, g.awaitSettled())
}
