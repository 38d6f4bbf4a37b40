//go:build bed

package kubernetes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

func render(t *testing.T, flags ...string) (string, error) {
	args := []string{"template", "mapek", stage.Chart(), "--namespace=mapek", "--set=image.repository=mapek"}
	said, err := exec.CommandContext(t.Context(), "helm", append(args, flags...)...).CombinedOutput()
	return string(said), err
}

func TestWrongValuesAreRefusedByName(t *testing.T) {
	for flag, want := range map[string]string{
		"--set=image.repository=":   "set image.repository",
		"--set=layuot=sidecar":      "'layuot' not allowed",
		"--set=layout=single":       "at '/layout': value must be one of 'sidecar', 'components'",
		"--set=layout=components":   "list the servers in components.natsURLs",
		"--set=config=mapek.yaml":   "--set-file config=",
		"--set=config=mode: acting": `unknown mode "acting"`,
		"--set=rules.site=site.yml": "rules.site must be the text of a rule file",
		"--set=volume.size=4":       "at '/volume/size'",

		"--set=layout=components,components.natsURLs={tls://me:word@nats}": "must hold no credentials",
	} {
		said, err := render(t, flag)
		require.Error(t, err, flag)
		assert.Contains(t, said, want)
	}
}

func TestAConfigReachesItsPodAsItWasWritten(t *testing.T) {
	const text = "  # {{ .Release.Name }} \"ü\" <&>\t\r\n  retention: {log: {size_mb: 10000000}}\r\n  mode: Approve\n\n"
	said, err := render(t, "--set-literal=config="+text, "--show-only=templates/files.yaml")
	require.NoError(t, err, said)
	var files core.ConfigMap
	require.NoError(t, yaml.Unmarshal([]byte(strings.Split(said, "\n---\n")[0]), &files))
	assert.Equal(t, map[string]string{"mapek.yaml": text}, files.Data)
	assert.Equal(t, "approve", files.Labels["mapek/mode"])
}

func TestOnlyAConfigThatEvictsGetsThatRight(t *testing.T) {
	said, err := render(t, "--set-literal=config=mode: act\nconnectors: [{actions: [cordon, uncordon]}]")
	require.NoError(t, err, said)
	assert.Contains(t, said, "verbs: [patch]")
	assert.NotContains(t, said, "pods/eviction")
}

func TestTheShippedAlertsBecomeAPrometheusRule(t *testing.T) {
	path := filepath.Join(testenv.Root(), "deploy", "prometheus", "alerts.yml")
	said, err := render(t, "--set-file=monitoring.alerts="+path, "--show-only=templates/monitoring.yaml")
	require.NoError(t, err, said)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var alerts any
	require.NoError(t, yaml.Unmarshal(text, &alerts))
	var rule map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(said), &rule))
	assert.Equal(t, alerts, rule["spec"])
}

func TestTheOptionalValuesGiveAPodThatServesHTTPSFromAProtectedNode(t *testing.T) {
	in := newInstallation(t, stage.Node{Name: "worker", Cores: 64})
	folder := t.TempDir()
	issue := exec.CommandContext(t.Context(), "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
		"ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=mapek", "-addext", "subjectAltName=DNS:mapek.mapek.svc",
		"-keyout", "tls.key", "-out", "tls.crt")
	issue.Dir = folder
	require.NoError(t, issue.Run())
	in.createSecret("certificate", "--from-file="+folder)
	in.createSecret("files", "--from-literal=url=http://127.0.0.1:1")
	values := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(values, []byte(`
config: |
  tariff: {files: [prices.csv]}
  effectors: [{name: chat, actions: [notify], webhook: {url: {file: /etc/mapek/secrets/url}}}]
configFiles: {prices.csv: "Time (UTC),Price (EUR/kWh)\n00:00,0.1\n08:00,0.3\n"}
secrets: {tls: certificate, files: files}
image: {pullSecrets: [registry]}
nodeSelector: {kubernetes.io/os: linux, mapek/protected: "false"}
podAnnotations: {team: platform}
env: [{name: TZ, value: Europe/Paris}]
`), 0o600))
	in.deploy("--values=" + values)
	loop := in.awaitLoop(nil)
	assert.Equal(t, core.URISchemeHTTPS, loop.pod.Spec.Containers[0].ReadinessProbe.HTTPGet.Scheme)
	assert.Equal(t, "platform", loop.pod.Annotations["team"])
	assert.Contains(t, loop.env, "TZ=Europe/Paris")
	assert.Contains(t, loop.exec("status", "--data="+dataFolder), "observe")
}
