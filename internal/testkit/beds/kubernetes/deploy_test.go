//go:build bed

package kubernetes_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

var (
	observingRights = []string{
		"nodes [get list watch]", "pods [get list watch]",
		"persistentvolumeclaims [list watch]", "persistentvolumes [list watch]",
		"poddisruptionbudgets.policy [list watch]", "pods.metrics.k8s.io [list]",
		"priorityclasses.scheduling.k8s.io [list]",
	}
	actingRights = slices.Concat(
		observingRights[1:],
		[]string{"nodes [get list patch watch]", "pods/eviction [create]", "events [create]"},
	)
)

// The values of a loop that switches idle nodes off at once. Its webhook's address comes from the Secret mapek-power.
const (
	actingConfig = `--set-literal=config=
mode: act
safety: {budget: {least_on: 0s, least_off: 0s}}
connectors:
  - {name: cluster, actions: [` + grantedActions + `], every: 200ms, kubernetes: {}}
effectors:
  - {name: power, actions: [power_on, power_off], webhook: {url: {env: POWER_URL}}}
`
	hastyRules = `--set-literal=rules.rules=
version: 1
include: [kubernetes]
policies: [{name: haste, limits: {idle_for: 1s, look_again: 1s}}]
`
)

func (in *installation) createSecret(name string, sources ...string) {
	in.Kubectl(append([]string{"create", "secret", "generic", name, "--namespace=mapek"}, sources...)...)
}

func (in *installation) awaitSleepers(count int) {
	in.t.Helper()
	in.await("idle nodes sleep", func() bool { return len(in.Off()) == count })
}

func (in *installation) assertHandedBack() {
	in.t.Helper()
	assert.Empty(in.t, in.Off(), "asleep")
	assert.Empty(in.t, in.Held(), "marked")
}

// rights lists the account's rights to resources, without those that everyone has.
func (in *installation) rights(expected stage.Rights) (rights []string) {
	account := "--kubeconfig=" + in.LogIn(expected).Kubeconfig
	table := in.Kubectl("auth", "can-i", "--list", "--no-headers", "--namespace=mapek", account)
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		if !strings.HasPrefix(words[0], "[") && !strings.HasPrefix(words[0], "selfsubject") {
			verbs := strings.Fields(strings.Trim(strings.Join(words[3:], " "), "[]"))
			slices.Sort(verbs) // they come in the order of the rules
			rights = append(rights, fmt.Sprint(words[0], " ", verbs))
		}
	}
	return rights
}

// leftOver lists what is left of the release, and the claims.
func (in *installation) leftOver() string {
	const kinds = "all,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,pvc"
	return in.Kubectl("get", kinds, "--namespace=mapek", "--selector=app.kubernetes.io/instance=mapek", "--output=name")
}

func TestTheChartObservesThenActsAndWakesTheNodesBeforeItObservesAgain(t *testing.T) {
	in := newInstallation(t, stage.Alike(3, 4)...)
	notes := in.deploy()
	assert.ElementsMatch(t, observingRights, in.rights(stage.Observe))
	loop := in.awaitLoop(nil)
	in.awaitStatus(loop, `hosts +4 on`)
	commands := regexp.MustCompile(`kubectl exec -n mapek mapek-0 -- mapek (.*)`).FindAllStringSubmatch(notes, -1)
	require.Len(t, commands, 2, notes)
	assert.Contains(t, loop.exec(strings.Fields(commands[0][1])...), "nodes: 4")
	assert.Contains(t, loop.exec(strings.Fields(commands[1][1])...), "observe")
	assert.Contains(t, loop.exec("check", "--strict", "/etc/mapek"), "ok: 1 rule file and 1 config file")

	in.deploy(hastyRules)
	loop.mountAll()
	in.await("it has the new rules", func() bool { return strings.Contains(loop.log(), "reloaded the rules") })
	assert.Equal(t, []*container{loop}, in.loops())

	in.createSecret("mapek-power", "--from-literal=POWER_URL="+in.PowerURL())
	in.deploy(hastyRules, actingConfig)
	assert.ElementsMatch(t, actingRights, in.rights(stage.Act))
	loop = in.awaitLoop(loop)
	in.awaitSleepers(2)
	assert.NotContains(t, in.Off(), "head")

	said, err := in.try(in.Helm("upgrade", "mapek", stage.Chart(), "--set=image.repository=mapek,secrets.power=wrong"))
	require.Error(t, err)
	assert.Regexp(t, "nothing was changed.*POWER_URL", said)
	assert.False(t, loop.hasEnded(), "a loop is not stopped by a hook that could wake nothing")

	in.deploy(hastyRules)
	in.assertHandedBack()
	assert.ElementsMatch(t, observingRights, in.rights(stage.Observe))
	in.awaitStatus(in.awaitLoop(loop), `(?s)observe.*hosts +4 on`)
}

func TestARollbackToObserveAndAnUninstallLeaveNoNodeAsleepOrMarked(t *testing.T) {
	in := newInstallation(t, stage.Alike(3, 4)...)
	in.createSecret("mapek-power", "--from-literal=POWER_URL="+in.PowerURL())
	in.deploy()
	in.deploy(hastyRules, actingConfig)
	in.awaitSleepers(2)
	sleepers := in.Off()
	in.Kubectl("cordon", sleepers[0])
	said, err := in.try(in.Helm("uninstall", "mapek"))
	require.Error(t, err)
	assert.Regexp(t, sleepers[0]+": .*someone else drained it", said)
	assert.Equal(t, sleepers[:1], in.Off())
	assert.Equal(t, sleepers[:1], in.Held())
	assert.Empty(t, in.loops())

	in.helm("rollback", "mapek", "2")
	in.awaitLoop(nil)
	in.Kubectl("uncordon", sleepers[0])
	in.helm("rollback", "mapek", "1")
	in.assertHandedBack()

	// With no protected node the loop cannot run, so only the hook can undo what an earlier one has left.
	in.Kubectl("label", "node/head", "mapek/protected-")
	in.deploy(actingConfig)
	in.await("the loop has gone", func() bool { return len(in.loops()) == 0 })
	in.Kubectl("taint", "node", "n1", "n2", "mapek/cordoned:NoSchedule")
	in.Kubectl("taint", "node", "n3", "mapek/soft-cordoned:PreferNoSchedule", "mapek/keep-apart:PreferNoSchedule")
	in.Kubectl("annotate", "node/n1", "mapek/asleep="+kubemodel.SleepMarkOf(new(in.Node("n1")), time.Now()))
	in.SetPower("n1", false)
	in.helm("uninstall", "mapek")
	in.assertHandedBack()
	in.await("only the volume is left", func() bool { return in.leftOver() == "persistentvolumeclaim/data-mapek-0" })
}

func TestOnlyTheExecutorReachesTheClusterAndAnUninstallUndoesADrain(t *testing.T) {
	in := newInstallation(t, stage.Alike(2, 4)...)
	url, files := serveNATS(t)
	in.createSecret("mapek-nats", "--from-file="+files)
	in.createSecret("mapek-tokens", "--from-literal=MAPEK_TOKEN=shared")
	in.createSecret("mapek-power", "--from-literal=POWER_URL="+in.PowerURL())
	in.deploy(hastyRules, actingConfig, "--set=layout=components,components.natsURLs={"+url+"}")
	in.await("each component and its standby are ready", func() bool {
		loops := in.loops()
		return len(loops) == 8 && !slices.ContainsFunc(loops, func(c *container) bool { return !c.passesProbes() })
	})
	for _, c := range in.loops() {
		isExecutor := c.pod.Labels["app.kubernetes.io/component"] == "executor"
		_, err := os.Stat(filepath.Join(c.root, "var/run/secrets/kubernetes.io/serviceaccount/token"))
		assert.Equal(t, isExecutor, err == nil, "%s has a token", c.pod.Name)
		hasSecret := strings.Contains(strings.Join(c.env, " "), "POWER_URL")
		assert.Equal(t, isExecutor, hasSecret, "%s has the secret", c.pod.Name)
	}
	in.awaitSleepers(1)
	running := map[string]string{"n1": "n2", "n2": "n1"}[in.Off()[0]]
	in.loops()[0].exec("drain", running, "--data="+dataFolder)
	in.await("the drained node is closed", func() bool { return slices.Contains(in.Held(), running) })

	in.helm("uninstall", "mapek")
	in.assertHandedBack()
	in.await("nothing is left", func() bool { return in.leftOver() == "" })
}

func TestTheManualsStepsFromTheManifestsToTheChartKeepTheLog(t *testing.T) {
	in := newInstallation(t)
	in.Kubectl("apply", "--filename=testdata/manifests-1.0.0.yaml")
	old := in.awaitLoop(nil)
	old.exec("pause", "--reason=from before the chart", "--data="+dataFolder)

	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "guides", "helm.md"))
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)## Coming from the manifests.*?```sh not-run\n(.*?)```").FindSubmatch(manual)
	require.NotNil(t, block)
	steps := exec.CommandContext(t.Context(), "bash", "-e", "-c", string(block[1]))
	steps.Dir = t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(testenv.Root(), "deploy"), filepath.Join(steps.Dir, "deploy")))
	for _, file := range []string{"config/mapek.yaml", "rules/rules.yaml"} {
		mounted := filepath.Join(old.root, "etc/mapek", file)
		require.NoError(t, os.Link(mounted, filepath.Join(steps.Dir, filepath.Base(file))))
	}
	said, err := in.try(steps)
	require.NoError(t, err, said)
	in.awaitStatus(in.awaitLoop(old), "from before the chart")
	assert.ElementsMatch(t, observingRights, in.rights(stage.Observe))

	// With its only node down, no hook could run. A loop that observes needs none.
	in.SetPower("head", false)
	in.helm("uninstall", "mapek")
	assert.NoFileExists(t, in.hookLog)
	assert.Contains(t, in.Kubectl("get", "persistentvolumeclaims", "--namespace=mapek"), "data-mapek-0   Bound")
}
