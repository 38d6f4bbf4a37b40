package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func find(t *testing.T, pattern, text string) string {
	t.Helper()
	found := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	require.NotNil(t, found, pattern)
	return found[1]
}

// With -n, go checks the flags and finds every package without cgo, but spares minutes of compiling.
func TestTheImagesBuildCommandMakesTheProgramThatItStarts(t *testing.T) {
	dockerfile := read(t, "Dockerfile")
	assert.Equal(t, find(t, `^go (\d+\.\d+)`, read(t, "../go.mod")), find(t, `golang:(\S+)`, dockerfile))

	build := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c",
		strings.Replace(find(t, `^RUN (.* go build .*)`, dockerfile), "go build", "go build -n", 1))
	build.Dir, build.Env = testenv.Root(), append(os.Environ(), "TARGETARCH=arm64")
	out, err := build.CombinedOutput()
	steps := string(out[max(0, len(out)-2000):])
	require.NoError(t, err, steps)

	built := find(t, `^mv \S+/exe/a.out (\S+)`, steps)
	assert.Equal(t, find(t, `^ENTRYPOINT \["(.*)"\]`, dockerfile), find(t, `^COPY --from=build `+built+` (\S+)`, dockerfile))
}

// install lays the units out below a root of their own, with a stand-in for the program.
func install(t *testing.T, dropIns map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	write := func(path, text string, mode os.FileMode) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text), mode))
	}
	write("usr/local/bin/mapek", "#!/bin/sh\n", 0o755)
	write("bin/sh", "#!/bin/sh\n", 0o755)
	write("etc/systemd/system/sysinit.target", "[Unit]\n", 0o644)
	for _, unit := range units {
		write("etc/systemd/system/"+unit, read(t, "systemd/"+unit), 0o644)
	}
	for name, text := range dropIns {
		write("etc/systemd/system/mapek.service.d/"+name, text, 0o644)
	}
	return root
}

var units = []string{"mapek.service", "mapek-agent.service"}

func analyze(t *testing.T, root string, args ...string) (string, error) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "systemd-analyze"), append([]string{"--root=" + root}, args...)...).CombinedOutput()
	return string(out), err
}

// A key that systemd does not know is only a warning, so silence is required too.
func TestSystemdHasNothingToSayAboutTheUnits(t *testing.T) {
	verify := append([]string{"verify"}, units...)
	for _, dropIns := range []map[string]string{nil, {"oar.conf": read(t, "systemd/oar.conf")}} {
		said, err := analyze(t, install(t, dropIns), verify...)
		require.NoError(t, err, said)
		assert.Empty(t, said)
	}
	said, _ := analyze(t, install(t, map[string]string{"slip.conf": "[Service]\nProtectHom=yes\n"}), verify...)
	assert.Contains(t, said, "ProtectHom")
}

func TestTheUnitsStayHardened(t *testing.T) {
	for _, unit := range units {
		said, err := analyze(t, install(t, nil), "security", "--offline=yes", "--threshold=25", unit) // of 100
		assert.NoError(t, err, said)
	}
}
