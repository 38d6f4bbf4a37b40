//go:build bed

package stage

import (
	"context"
	"os/exec"
	"path/filepath"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// Namespace is the loop's, with the restricted pod security standard.
const Namespace = `apiVersion: v1
kind: Namespace
metadata:
  name: mapek
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}
`

// Chart returns the folder of the Helm chart.
func Chart() string { return filepath.Join(testenv.Root(), "deploy", "helm", "mapek") }

// Helm returns a command that runs as the administrator, in the loop's namespace. It also works in a test's clean-up.
func (s *Stage) Helm(args ...string) *exec.Cmd {
	return exec.CommandContext(context.Background(), "helm", append(args, "--namespace=mapek")...)
}
