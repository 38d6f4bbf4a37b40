//go:build bed

// Package image runs the container image that .ci/bed/image.sh has built.
package image

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

const dataFolder = "/var/lib/mapek"

// settings are what an engine reads from the image. `buildah run` follows User by itself.
type settings struct {
	Entrypoint, Cmd       []string
	Volumes, ExposedPorts map[string]struct{}
}

func TestTheImageServesAsItsUserAndItsVolumeOutlastsIt(t *testing.T) {
	rig.Bed(t)
	var image struct{ OCIv1 struct{ Config settings } }
	require.NoError(t, json.Unmarshal([]byte(run(t, "buildah", "inspect", "--type=image", "mapek")), &image))
	config := image.OCIv1.Config
	assert.Equal(t, map[string]struct{}{dataFolder: {}}, config.Volumes)
	assert.Equal(t, map[string]struct{}{"8470/tcp": {}}, config.ExposedPorts)

	// As an engine does, fill a new volume from the image, with its owner.
	volume := filepath.Join(t.TempDir(), "volume")
	root := run(t, "buildah", "mount", run(t, "buildah", "from", "--pull-never", "mapek"))
	run(t, "cp", "--archive", filepath.Join(root, dataFolder), volume)

	first := start(t, config, volume)
	status := read(t, "/proc/"+strconv.Itoa(first.pid)+"/status")
	assert.Regexp(t, `Uid:(\s+65532){4}\nGid:(\s+65532){4}\n`, status)
	token := read(t, filepath.Join(volume, "token"))
	_, ok := call(t, http.MethodPost, "/v1/events", token, `{"type":"mapek.host","subject":"h1","data":{"state":"on"}}`)
	require.True(t, ok)
	first.stop()

	second := start(t, config, volume)
	events, _ := call(t, http.MethodGet, "/v1/events", token, "")
	assert.Contains(t, events, `"subject":"h1"`)
	// With no shell in the image, this is how an operator looks in.
	for _, command := range []string{"status", "verify"} {
		run(t, "buildah", second.arguments("mapek", command, "--data", dataFolder)...)
	}
	second.stop()
}

// container runs the image's own command.
type container struct {
	t            *testing.T
	name, volume string
	buildah      *exec.Cmd
	// pid is that of mapek.
	pid int
}

func start(t *testing.T, config settings, volume string) *container {
	t.Helper()
	c := &container{t: t, name: run(t, "buildah", "from", "--pull-never", "mapek"), volume: volume}
	command := slices.Concat(config.Entrypoint, config.Cmd)
	c.buildah = exec.CommandContext(t.Context(), "buildah", c.arguments(command...)...)
	c.buildah.Stderr = os.Stderr
	require.NoError(t, c.buildah.Start())
	rig.Await(t, "the loop is ready", func() bool {
		_, ok := call(t, http.MethodGet, "/readyz", "", "")
		return ok
	})
	var err error
	c.pid, err = strconv.Atoi(run(t, "pgrep", "--full", "--exact", strings.Join(command, " ")))
	require.NoError(t, err)
	return c
}

// arguments have buildah run a command in the container.
func (c *container) arguments(command ...string) []string {
	return append([]string{"run", "--volume", c.volume + ":" + dataFolder, c.name, "--"}, command...)
}

// stop signals the container's first process, as an engine does, and expects it to end with success.
func (c *container) stop() {
	c.t.Helper()
	require.NoError(c.t, syscall.Kill(c.pid, syscall.SIGTERM))
	require.NoError(c.t, c.buildah.Wait())
}

// call uses the bed's second address, which a loop that listens only on 127.0.0.1 would not answer.
func call(t *testing.T, method, path, token, body string) (answer string, ok bool) {
	t.Helper()
	url := "http://127.0.0.2:8470" + path
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", false
	}
	defer response.Body.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode/100 == 2
}

// run returns the standard output of a program, which must succeed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err, "%s %s\n%s", program, args, out)
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
