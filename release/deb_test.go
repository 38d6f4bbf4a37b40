//go:build release

package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine is a root folder with just enough in it for the package's scripts, which dpkg runs in a chroot.
// Its systemd is a pair of stand-ins that write down what they are asked.
type machine struct {
	place
	root string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.Chmod(root, 0o755))
	for _, name := range []string{"sh", "rm", "install", "systemd-sysusers"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		write(t, filepath.Join(root, "bin", name), read(t, path))
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(here.run(t, "ldd", path), -1) {
			write(t, filepath.Join(root, library), read(t, library))
		}
	}
	for _, name := range []string{"systemctl", "deb-systemd-invoke"} {
		write(t, filepath.Join(root, "bin", name), "#!/bin/sh\necho \"$*\" >>/asked\n")
	}
	write(t, filepath.Join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\n")
	for _, path := range []string{"asked", "var/lib/dpkg/status", "run/systemd/system/.keep", "tmp/.keep"} {
		write(t, filepath.Join(root, path), "")
	}
	return machine{place{through: []string{"chroot", root}, env: []string{"TMPDIR=/tmp"}}, root}
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

// dpkg returns what the package's scripts asked of systemd.
func (m machine) dpkg(t *testing.T, args ...string) string {
	t.Helper()
	write(t, m.path("asked"), "")
	here.run(t, append([]string{"dpkg", "--root=" + m.root, "--log=" + m.path("dpkg.log"), "--force-depends", "--path-include=*"}, args...)...)
	return read(t, m.path("asked"))
}

func debFor(t *testing.T, target platform) string {
	t.Helper()
	return inDist(t, "*_"+target.arch()+".deb")
}

func installed(t *testing.T) machine {
	t.Helper()
	m := newMachine(t)
	require.Equal(t, "daemon-reload\n", m.dpkg(t, "--install", debFor(t, host)), "nothing is enabled or started")
	return m
}

func TestEachPackageHoldsItsArchivesProgram(t *testing.T) {
	for _, target := range built(t) {
		if target.os() != "linux" {
			continue
		}
		root := t.TempDir()
		here.run(t, "dpkg-deb", "--extract", debFor(t, target), root)
		here.run(t, "cmp", filepath.Join(root, "usr/bin/mapek"), filepath.Join(unpack(t, target), program))
		assert.Equal(t, target.arch(), here.run(t, "dpkg-deb", "--field", debFor(t, target), "Architecture"))
	}
}

func TestFromThePackage(t *testing.T) {
	m := installed(t)
	said := useAsANewcomer(t, m.place, program)
	assert.Equal(t, head(t), said.Commit)
	assert.Equal(t, debVersion(strings.TrimPrefix(said.Version, "v")), here.run(t, "dpkg-deb", "--field", debFor(t, host), "Version"))
	assert.Equal(t, m.run(t, program, "completion", "bash"), strings.TrimSpace(read(t, m.path("usr/share/bash-completion/completions/mapek"))))
	assert.Contains(t, read(t, m.path("usr/share/doc/mapek/copyright")), "Apache License")

	require.NoError(t, os.WriteFile(m.path("usr/lib/systemd/system/sysinit.target"), []byte("[Unit]\n"), 0o644))
	assert.Empty(t, here.run(t, "systemd-analyze", "--root="+m.root, "verify", "mapek.service", "mapek-agent.service"))
}

func TestTheServicesCommandObservesAsItsOwnUser(t *testing.T) {
	m := installed(t)
	ids := regexp.MustCompile(`(?m)^mapek:x:(\d+:\d+):.*nologin$`).FindStringSubmatch(read(t, m.path("etc/passwd")))
	require.NotNil(t, ids)
	assert.Equal(t, "700 "+ids[1], here.run(t, "stat", "-c", "%a %u:%g", m.path("var/lib/mapek")))

	start := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(read(t, m.path("usr/lib/systemd/system/mapek.service")))
	require.NotNil(t, start)
	service := exec.CommandContext(t.Context(), "chroot", append([]string{"--userspec=" + ids[1], m.root}, strings.Fields(start[1]+" --listen 127.0.0.1:0")...)...)
	service.Stderr = t.Output()
	require.NoError(t, service.Start())
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		status, _ := m.try(t, program, "status", "--data", "/var/lib/mapek", "--json")
		assert.Contains(c, status, `"mode":"observe"`)
	}, time.Minute, 100*time.Millisecond)
	require.NoError(t, service.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, service.Wait())
}

func TestUpgradeRemovalAndPurge(t *testing.T) {
	const units, config, data = " mapek.service mapek-agent.service\n", "etc/mapek/config/mapek.yaml", "var/lib/mapek/token"
	m := installed(t)
	for _, name := range []string{config, data, "etc/mapek/secrets.env"} {
		write(t, m.path(name), "mine")
	}

	assert.Equal(t, "daemon-reload\ntry-restart"+units, m.dpkg(t, "--install", debFor(t, host)))
	assert.Equal(t, "stop"+units+"disable"+units+"daemon-reload\n", m.dpkg(t, "--remove", "mapek"))
	assert.NoFileExists(t, m.path("usr/bin/mapek"))
	assert.Equal(t, "mine", read(t, m.path(config)))
	assert.FileExists(t, m.path(data))

	m.dpkg(t, "--purge", "mapek")
	assert.NoFileExists(t, m.path(config))
	assert.NoDirExists(t, m.path("var/lib/mapek"))
	assert.FileExists(t, m.path("etc/mapek/secrets.env"))
	assert.Contains(t, read(t, m.path("etc/passwd")), "mapek:")
}

func TestAClustersStarterReplacesThePackagesConfig(t *testing.T) {
	m := installed(t)
	m.run(t, program, "check", "--strict", "/etc/mapek")
	m.run(t, "rm", "/etc/mapek/energy.yaml", "/etc/mapek/config/mapek.yaml")
	m.run(t, program, "init", "/etc/mapek", "--for", "slurm")

	m.dpkg(t, "--install", debFor(t, host))
	assert.NoFileExists(t, m.path("etc/mapek/energy.yaml"), "an upgrade must not add rules")
	assert.Contains(t, read(t, m.path("etc/mapek/config/mapek.yaml")), "slurm")
	m.run(t, program, "check", "--strict", "/etc/mapek")
}

func TestTimeZonesNeedNoFiles(t *testing.T) {
	m := installed(t)
	for zone, known := range map[string]bool{"Europe/Paris": true, "Europe/Atlantis": false} {
		write(t, m.path("zoned.yaml"), "safety: {calendar: [{name: launch, dates: [2027-03-01], zone: "+zone+"}]}")
		said, err := m.try(t, program, "check", "--config", "zoned.yaml")
		assert.Equal(t, known, err == nil, said)
	}
}

func TestTheSystemsAuthoritiesAreTrusted(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	m := installed(t)
	m.env = append(m.env, "MAPEK_TOKEN=0123456789abcdef0123456789abcdef", "SSL_CERT_FILE=", "SSL_CERT_DIR=")
	status := []string{program, "status", "--json", "--server", server.URL}

	said, _ := m.try(t, status...)
	assert.Contains(t, said, "unknown authority")
	write(t, m.path("etc/ssl/certs/ca-certificates.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	m.run(t, status...)
}

func TestPackageVersionsSortAsGosDo(t *testing.T) {
	rising := []string{"0.0.0-20260105100000-0123456789ab", "1.0.0-rc.1", "1.0.0", "1.0.1-0.20260105100000-0123456789ab", "1.0.1"}
	for i := 1; i < len(rising); i++ {
		here.run(t, "dpkg", "--compare-versions", debVersion(rising[i-1]), "lt", debVersion(rising[i]))
	}
}
