//go:build bed

package kubernetes_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

// installation is a stage that really runs the pods of the namespace mapek. It looks
// after them whenever the test waits.
type installation struct {
	*stage.Stage
	t          *testing.T
	containers map[types.UID]*container
	// volumes holds the folder of each claim, by its UID.
	volumes map[string]string
	// hookLog is a file with the output of the last hook that has ended.
	hookLog string
}

// newInstallation returns a cluster with the namespace, a volume, a node for the loop and some workers.
func newInstallation(t *testing.T, workers ...stage.Node) *installation {
	t.Helper()
	in := &installation{Stage: stage.New(t), t: t, hookLog: filepath.Join(t.TempDir(), "hook.log")}
	in.containers, in.volumes = map[types.UID]*container{}, map[string]string{}
	in.AddNodes(append(workers, stage.Node{
		Name: "head", Cores: 4, Labels: map[string]string{knowledge.LabelProtected: "true"},
		Taints: []core.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: core.TaintEffectNoSchedule}},
	})...)
	in.serveHookLog()
	in.Apply(stage.Namespace + `---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {capacity: {storage: 4Gi}, accessModes: [ReadWriteOnce], csi: {driver: none.example, volumeHandle: disk}}`)
	// Other tests apply these without Helm, which would refuse to take them over.
	const kinds = "serviceaccount,clusterrole,clusterrolebinding"
	in.Kubectl("delete", "--ignore-not-found", "--namespace=mapek", kinds, "mapek")
	t.Cleanup(func() {
		for _, pod := range in.Pods() {
			in.letGo(pod)
		}
		said, err := in.Helm("uninstall", "mapek", "--no-hooks", "--ignore-not-found").CombinedOutput()
		require.NoError(t, err, "%s", said)
		in.Kubectl("delete", "secrets", "--all", "--namespace=mapek")
	})
	return in
}

// serveHookLog answers where the API server asks the kubelet of "head" for a pod's log, as it does for Helm.
func (in *installation) serveHookLog() {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		text, _ := os.ReadFile(in.hookLog)
		_, _ = io.Copy(w, bytes.NewReader(text))
	}))
	in.t.Cleanup(kubelet.Close)
	const status = `{"status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
		"daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`
	port := kubelet.Listener.Addr().(*net.TCPAddr).Port
	in.Kubectl("patch", "node/head", "--subresource=status", "--patch", fmt.Sprintf(status, port))
}

// syncPods starts and stops containers, and reports the end of a Job's.
func (in *installation) syncPods() {
	for _, pod := range in.Pods() {
		c := in.containers[pod.UID]
		switch running := pod.Status.Phase == core.PodRunning && pod.DeletionTimestamp == nil; {
		case pod.Namespace != "mapek":
		case c == nil && running:
			in.startPod(pod)
		case c != nil && pod.DeletionTimestamp != nil:
			c.stop()
			delete(in.containers, pod.UID)
			in.letGo(pod)
		case running && isHook(pod) && c.hasEnded():
			in.finishHook(c)
		}
	}
}

func isHook(pod core.Pod) bool { return pod.Spec.RestartPolicy == core.RestartPolicyNever }

func (in *installation) startPod(pod core.Pod) {
	require.True(in.t, *pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem, pod.Name)
	if !isHook(pod) {
		require.Equal(in.t, "head", pod.Spec.NodeName, pod.Name)
		// The stage removes a deleted pod at once, and this keeps it until its process has ended.
		in.patchPod(pod, `{"metadata": {"finalizers": ["bed.example/running"]}}`)
	}
	c := newContainer(in.t, in.Stage, pod)
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			in.attach(claim.ClaimName, filepath.Join(c.root, dataFolder))
		}
	}
	c.start()
	in.containers[pod.UID] = c
}

// attach moves what a claim holds into a container. A claim that was made anew has another UID, and is empty.
func (in *installation) attach(claim, folder string) {
	uid := in.Kubectl("get", "persistentvolumeclaim/"+claim, "--namespace=mapek", "--output=jsonpath={.metadata.uid}")
	if earlier, used := in.volumes[uid]; used {
		require.NoError(in.t, os.Remove(folder))
		require.NoError(in.t, os.Rename(earlier, folder))
	}
	in.volumes[uid] = folder
}

func (in *installation) finishHook(c *container) {
	require.NoError(in.t, os.WriteFile(in.hookLog, []byte(c.log()), 0o600))
	phase := core.PodFailed
	if c.process.ProcessState.Success() {
		phase = core.PodSucceeded
	}
	in.patchPod(c.pod, fmt.Sprintf(`{"status": {"phase": %q}}`, phase), "--subresource=status")
}

func (in *installation) patchPod(pod core.Pod, patch string, flags ...string) {
	in.Kubectl(append([]string{"patch", "pod/" + pod.Name, "--namespace=mapek", "--patch", patch}, flags...)...)
}

func (in *installation) letGo(pod core.Pod) {
	if slices.Contains(pod.Finalizers, "bed.example/running") {
		in.patchPod(pod, `{"metadata": {"finalizers": null}}`)
	}
}

func (in *installation) await(what string, holds func() bool) {
	in.t.Helper()
	rig.Await(in.t, what, func() bool {
		in.syncPods()
		return holds()
	})
}

// try runs a command to its end, and returns what it prints on both outputs.
func (in *installation) try(cmd *exec.Cmd) (said string, err error) {
	in.t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(in.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	in.await(cmd.String()+" has ended", func() bool { return len(ended) > 0 })
	return out.String(), <-ended
}

// helm runs a command that must work. Pod security only warns of a pod's template, so that counts as a failure.
func (in *installation) helm(args ...string) string {
	in.t.Helper()
	said, err := in.try(in.Helm(args...))
	require.NoError(in.t, err, said)
	require.NotContains(in.t, said, "PodSecurity")
	return said
}

// deploy installs or upgrades the release.
func (in *installation) deploy(values ...string) string {
	in.t.Helper()
	args := []string{"upgrade", "--install", "mapek", stage.Chart(), "--set=image.repository=mapek"}
	return in.helm(append(args, values...)...)
}

// loops returns the containers that are not a hook's.
func (in *installation) loops() (loops []*container) {
	for _, c := range in.containers {
		if !isHook(c.pod) {
			loops = append(loops, c)
		}
	}
	return loops
}

// awaitLoop waits for the sidecar to pass its probes, in a container other than the one given.
func (in *installation) awaitLoop(earlier *container) *container {
	in.t.Helper()
	in.await("a new loop is ready", func() bool {
		loops := in.loops()
		return len(loops) == 1 && loops[0] != earlier && loops[0].passesProbes()
	})
	return in.loops()[0]
}

func (in *installation) awaitStatus(c *container, pattern string) {
	in.t.Helper()
	in.await("the status shows "+pattern, func() bool { return c.statusShows(pattern) })
}
