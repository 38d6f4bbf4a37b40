//go:build bed

package stage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// Rights say what the shipped role lets the account do.
type Rights int

// The account can always observe.
const (
	Observe Rights = iota
	Act
)

// Account is the shipped service account.
type Account struct {
	// Kubeconfig is the path of a file that logs in as it.
	Kubeconfig string

	stage *Stage
	since int // how long the audit log was
}

// Account applies the chart's account and role, and waits until they are in force.
func (s *Stage) Account(rights Rights) *Account {
	s.t.Helper()
	config := "mode: observe"
	if rights == Act {
		config = "mode: act\nconnectors:\n  - actions: [evict]"
	}
	render := s.Helm("template", "mapek", Chart(), "--show-only=templates/rights.yaml",
		"--set=image.repository=mapek", "--set-literal=config="+config)
	render.Stderr = s.t.Output()
	objects, err := render.Output()
	require.NoError(s.t, err)
	s.Apply(Namespace + "---\n" + string(objects))
	return s.LogIn(rights)
}

// LogIn returns the account that is installed, once it has the rights.
func (s *Stage) LogIn(rights Rights) *Account {
	s.t.Helper()
	a := &Account{stage: s, Kubeconfig: filepath.Join(s.t.TempDir(), "kubeconfig")}
	require.NoError(s.t, os.WriteFile(a.Kubeconfig, fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: bed
contexts: [{name: bed, context: {cluster: bed, user: mapek}}]
clusters: [{name: bed, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: mapek, user: {token: %q}}]
`, server, filepath.Join(s.bed, authority), s.Kubectl("create", "token", "mapek", "--namespace=mapek")), 0o600))
	rig.Await(s.t, "the roles are in force", func() bool {
		return a.Can("list", "nodes") && a.Can("patch", "nodes") == (rights == Act)
	})
	a.since = len(s.read("audit.jsonl"))
	return a
}

// Can asks whether the account has a right, in the words of `kubectl auth can-i`.
func (a *Account) Can(words ...string) bool {
	a.stage.t.Helper()
	out, _ := a.stage.TryKubectl("", append([]string{"auth", "can-i", "--all-namespaces", "--kubeconfig", a.Kubeconfig}, words...)...)
	require.Contains(a.stage.t, []string{"yes", "no"}, out)
	return out == "yes"
}

// Request is one that the API server has had from the account, whether or not it was allowed.
type Request struct {
	Verb string `json:"verb"`
	URI  string `json:"requestURI"`
}

// Requests returns those made since [Stage.Account], from the API server's audit log.
func (a *Account) Requests() (requests []Request) {
	a.stage.t.Helper()
	for line := range bytes.Lines(a.stage.read("audit.jsonl")[a.since:]) {
		var request Request
		if json.Unmarshal(line, &request) == nil { // the last line may be half written
			requests = append(requests, request)
		}
	}
	return requests
}

// Writes returns the requests that could change something. To ask about one's own rights does not.
func (a *Account) Writes() []Request {
	a.stage.t.Helper()
	return slices.DeleteFunc(a.Requests(), func(r Request) bool {
		return slices.Contains([]string{"get", "list", "watch"}, r.Verb) || strings.Contains(r.URI, "k8s.io/v1/selfsubject")
	})
}
