//go:build bed

package kubernetes_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

const dataFolder = "/var/lib/mapek"

// container runs the real program as a pod's spec says: with its user, arguments and variables,
// in a root folder that holds only the program and the pod's volumes.
type container struct {
	t    *testing.T
	s    *stage.Stage
	pod  core.Pod
	root string
	env  []string
	// address is where it listens, since all share one network.
	address string

	process *exec.Cmd
	// ended is closed once the process has.
	ended chan struct{}
}

func newContainer(t *testing.T, s *stage.Stage, pod core.Pod) *container {
	t.Helper()
	c := &container{t: t, s: s, pod: pod, root: t.TempDir(), address: testenv.FreeAddress(t)}
	require.NoError(t, os.Chmod(c.root, 0o755))
	c.install()
	c.mountAll()
	c.env = []string{"KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT=16443"}
	for _, from := range pod.Spec.Containers[0].EnvFrom {
		for name, value := range c.secret(from.SecretRef.Name, from.SecretRef.Optional) {
			c.env = append(c.env, name+"="+string(value))
		}
	}
	for _, variable := range pod.Spec.Containers[0].Env {
		c.env = append(c.env, variable.Name+"="+c.value(variable))
	}
	return c
}

// install needs no library, since the bed builds a static program, as the image does.
func (c *container) install() {
	require.NoError(c.t, os.Link(testenv.Program(c.t, "mapek"), filepath.Join(c.root, "mapek")))
}

// mountAll may be called again, as a kubelet brings the files of a running pod up to date.
func (c *container) mountAll() {
	for _, mount := range c.pod.Spec.Containers[0].VolumeMounts {
		i := slices.IndexFunc(c.pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == mount.Name })
		c.mount(mount.MountPath, c.pod.Spec.Volumes[i])
	}
}

func (c *container) write(path string, content []byte) {
	require.NoError(c.t, os.MkdirAll(filepath.Join(c.root, filepath.Dir(path)), 0o755))
	require.NoError(c.t, os.WriteFile(filepath.Join(c.root, path), content, 0o755))
}

func (c *container) mount(path string, volume core.Volume) {
	files := map[string][]byte{}
	switch {
	case volume.ConfigMap != nil:
		files = c.configMap(volume.ConfigMap.Name)
	case volume.Secret != nil:
		files = c.secret(volume.Secret.SecretName, volume.Secret.Optional)
	case volume.Projected != nil: // which admission adds to a pod that is to have its account's token
		files = c.configMap("kube-root-ca.crt")
		files["token"] = []byte(c.s.Kubectl("create", "token", c.pod.Spec.ServiceAccountName, "--namespace=mapek"))
	default:
		require.NoError(c.t, os.MkdirAll(filepath.Join(c.root, path), 0o755))
		require.NoError(c.t, os.Chown(filepath.Join(c.root, path), 0, int(*c.pod.Spec.SecurityContext.FSGroup)))
		require.NoError(c.t, os.Chmod(filepath.Join(c.root, path), 0o770))
	}
	for name, content := range files {
		c.write(filepath.Join(path, name), content)
	}
}

// get returns the data of a ConfigMap or a Secret, as JSON. It is empty if an optional one is missing.
func (c *container) get(object string, optional bool) []byte {
	missing := fmt.Sprint("--ignore-not-found=", optional)
	return []byte(c.s.Kubectl("get", object, "--namespace=mapek", missing, "--output=jsonpath={.data}"))
}

func (c *container) secret(name string, optional *bool) (files map[string][]byte) {
	if data := c.get("secret/"+name, optional != nil && *optional); len(data) > 0 {
		require.NoError(c.t, json.Unmarshal(data, &files))
	}
	return files
}

func (c *container) configMap(name string) map[string][]byte {
	var texts map[string]string
	require.NoError(c.t, json.Unmarshal(c.get("configmap/"+name, false), &texts))
	files := map[string][]byte{}
	for name, text := range texts {
		files[name] = []byte(text)
	}
	return files
}

func (c *container) value(variable core.EnvVar) string {
	if variable.ValueFrom == nil {
		return variable.Value
	}
	from := variable.ValueFrom.SecretKeyRef
	return string(c.secret(from.Name, from.Optional)[from.Key])
}

func (c *container) command(args ...string) *exec.Cmd {
	user := c.pod.Spec.SecurityContext
	cmd := exec.CommandContext(c.t.Context(), "/mapek", args...)
	cmd.Dir, cmd.Env = "/", c.env
	credential := &syscall.Credential{Uid: uint32(*user.RunAsUser), Gid: uint32(*user.RunAsGroup)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: c.root, Credential: credential}
	return cmd
}

func (c *container) exec(args ...string) string {
	c.t.Helper()
	out, err := c.command(args...).CombinedOutput()
	require.NoError(c.t, err, "%s", out)
	return string(out)
}

// start runs the pod's command. Only the address that it listens on is not the pod's own.
func (c *container) start() {
	c.t.Helper()
	spec := c.pod.Spec.Containers[0]
	args := slices.Clone(spec.Args)
	for _, port := range spec.Ports {
		i := slices.Index(args, fmt.Sprint("--listen=:", port.ContainerPort))
		require.NotEqual(c.t, -1, i, "the pod listens on its port")
		args[i] = "--listen=" + c.address
	}
	log, err := os.Create(c.root + ".log")
	require.NoError(c.t, err)
	c.process, c.ended = c.command(args...), make(chan struct{})
	c.process.Stdout, c.process.Stderr = log, log
	require.NoError(c.t, c.process.Start())
	require.NoError(c.t, log.Close())
	go func() {
		_ = c.process.Wait() // its ProcessState has the outcome
		close(c.ended)
	}()
	c.t.Cleanup(func() {
		<-c.ended // the end of the test's context has killed it
		if c.t.Failed() {
			c.t.Logf("the log of %s:\n%s", c.pod.Name, c.log())
		}
	})
}

func (c *container) stop() {
	_ = c.process.Process.Signal(syscall.SIGTERM) // it may have ended by itself
	<-c.ended
}

func (c *container) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (c *container) log() string {
	text, _ := os.ReadFile(c.root + ".log")
	return string(text)
}

// passesProbes checks no certificate, and nor does a kubelet.
func (c *container) passesProbes() bool {
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	client := http.Client{Transport: transport}
	spec := c.pod.Spec.Containers[0]
	for _, probe := range []*core.HTTPGetAction{spec.LivenessProbe.HTTPGet, spec.ReadinessProbe.HTTPGet} {
		url := strings.ToLower(string(probe.Scheme)) + "://" + c.address + probe.Path
		answer, err := client.Get(url) //nolint:noctx // the server ends with the test
		if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusOK {
			return false
		}
	}
	return true
}

func (c *container) statusShows(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(c.exec("status", "--data="+dataFolder))
}
