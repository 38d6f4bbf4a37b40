//go:build bed

package stage

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// These agree with .ci/bed/kubernetes.sh.
const (
	server     = "https://127.0.0.1:16443"
	adminToken = "the-beds-admin"
	authority  = "certs/apiserver.crt"
)

// noTypes makes a serializer decode straight into the object that it is given.
var noTypes = runtime.NewScheme()

// StopAPIServer kills the API server. It is started again when the test ends, if not before.
func (s *Stage) StopAPIServer() {
	s.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(string(s.read("apiserver.pid"))))
	require.NoError(s.t, err)
	s.hadOutage = true
	require.NoError(s.t, syscall.Kill(pid, syscall.SIGKILL))
	rig.Await(s.t, "the API server has gone", func() bool { return syscall.Kill(pid, 0) != nil })
	require.NoError(s.t, os.Remove(filepath.Join(s.bed, "apiserver.pid")))
}

// StartAPIServer starts the API server, if it was stopped, and waits until it is ready.
func (s *Stage) StartAPIServer() {
	s.t.Helper()
	if _, err := os.Stat(filepath.Join(s.bed, "apiserver.pid")); err != nil {
		require.NoError(s.t, exec.CommandContext(context.Background(), "sh", filepath.Join(s.bed, "start-apiserver")).Run())
	}
	rig.Await(s.t, "the API server is ready", func() bool { return s.call(http.MethodGet, "/readyz", nil, nil) == nil })
}

const probeReplicaSet = `
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: probe}
spec:
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec: {nodeSelector: {node: none}, containers: [{name: main, image: none}]}
`

// awaitControllers waits until the controller manager sees pods again after an outage. Until then it still
// creates them, but if one is evicted before it has seen it, it replaces no pod of that set for five minutes.
func (s *Stage) awaitControllers() {
	s.t.Helper()
	s.Apply(probeReplicaSet)
	rig.Await(s.t, "the controller manager counts a new pod", func() bool {
		return s.Kubectl("get", "replicaset", "probe", "--output=jsonpath={.status.replicas}") == "1"
	})
}

func (s *Stage) read(name string) []byte {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.bed, name))
	require.NoError(s.t, err)
	return content
}

func (s *Stage) newClient() *http.Client {
	roots := x509.NewCertPool()
	require.True(s.t, roots.AppendCertsFromPEM(s.read(authority)))
	return &http.Client{
		Timeout:   30 * time.Second,
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true},
	}
}

// call makes one request as the administrator. Either body may be nil.
func (s *Stage) call(method, path string, body, answer any) error {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return err
		}
	}
	// The test's own context has ended by the time that the cluster is cleared.
	request, err := http.NewRequestWithContext(context.Background(), method, server+path, &sent)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/json")
	compact, isCompact := answer.(*core.PodList) // the kubelets read it so often that JSON would fill a core
	if isCompact {
		request.Header.Set("Accept", runtime.ContentTypeProtobuf)
	}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	received, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, received)
	case err != nil || answer == nil:
		return err
	case isCompact:
		_, _, err = protobuf.NewSerializer(noTypes, noTypes).Decode(received, nil, compact)
		return err
	}
	return json.Unmarshal(received, answer)
}
