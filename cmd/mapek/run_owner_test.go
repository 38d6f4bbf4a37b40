//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

const serviceUser = 65534

// newServiceRoom is as on a server: the loop has a user of its own, and the operator is root.
func newServiceRoom(t *testing.T) *room {
	t.Helper()
	testenv.Superuser(t)
	r := newRoom(t, "act")
	program := filepath.Join(r.folder, "mapek") // the one on PATH is in a private folder
	require.NoError(t, os.Link(testenv.Program(t, "mapek"), program))
	for _, name := range []string{"..", ".", "heat.yaml", "site.yaml"} {
		require.NoError(t, os.Chmod(filepath.Join(r.folder, name), 0o755))
	}
	for _, name := range []string{"data", "empty"} {
		require.NoError(t, os.Mkdir(filepath.Join(r.folder, name), 0o700))
		require.NoError(t, os.Chown(filepath.Join(r.folder, name), serviceUser, serviceUser))
	}
	r.prepare = func(cmd *exec.Cmd) {
		cmd.Path, cmd.SysProcAttr = program, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: serviceUser, Gid: serviceUser}}
	}
	return r
}

func TestRootLeavesTheServicesLoopAbleToStartAndToObeyWakeAll(t *testing.T) {
	t.Parallel()
	r := newServiceRoom(t).start()
	r.sendIdleHosts()
	r.await(hostsOff(2))
	require.Error(t, r.loop.stop(syscall.SIGKILL))

	for _, args := range []string{"backup copy --data data", "restore site.yaml --data empty", "run --listen 127.0.0.1:0 --data empty"} {
		assert.Regexp(t, "^mapek: data folder .* belongs to .*: use `.* mapek ...`\n$", r.mapek(2, args))
	}
	assert.NoFileExists(t, filepath.Join(r.folder, "copy"))
	require.NoError(t, os.Remove(filepath.Join(r.folder, "empty")), "nothing is written")

	r.mapek(0, "wake-all --data data --by ops --reason fire")
	assert.Equal(t, []string{"power_off n2", "power_off n3", "power_on n2", "power_on n3"}, r.sent())
	require.NoError(t, filepath.Walk(filepath.Join(r.folder, "data"), func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		assert.EqualValues(t, serviceUser, info.Sys().(*syscall.Stat_t).Uid, path)
		return nil
	}))

	status := r.start().await(func(*console.Status) bool { return true })
	want := &knowledge.Command{Order: knowledge.OrderWakeAll, By: "ops", Reason: "fire", Soft: true}
	assert.Equal(t, want, status.Paused)
	assert.NoFileExists(t, filepath.Join(r.folder, "data", "wake-all.json"))
}

// Kubernetes leaves a volume to root, and opens it to the pod's fsGroup.
func TestALoopRunsInRootsFolderThatItsGroupMayWrite(t *testing.T) {
	t.Parallel()
	r := newServiceRoom(t)
	data := filepath.Join(r.folder, "data")
	require.NoError(t, os.Chown(data, 0, serviceUser))
	require.NoError(t, os.Chmod(data, 0o770|fs.ModeSetgid))
	require.NoError(t, r.start().loop.stop(syscall.SIGTERM))
}
