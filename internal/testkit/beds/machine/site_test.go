//go:build bed

package machine

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/testkit/beds/guest"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

const configFile = "mapek/config/mapek.yaml"

// starting keeps two loops from being given the same free port.
var starting sync.Mutex

// durations are all that a test may shorten. Each is a line of the config, and an empty one leaves the default.
type durations struct{ every, shutdownLimit, doubt string }

// site is a machine, and a loop that acts on it.
type site struct {
	*rig.Operator
	machine *guest.Machine
	t       *testing.T
}

// newSite starts the loop on what `mapek init --for slurm` writes, with the machine's BMC and agent filled in.
// The starter's wait_like is cut from 15 minutes to a second, so that the idle machine is soon switched off.
func newSite(t *testing.T, machine *guest.Machine, short durations) *site {
	t.Helper()
	starting.Lock()
	defer starting.Unlock()
	s := &site{Operator: rig.New(t), machine: machine, t: t}
	s.Env = []string{machine.SlurmConf(), "BMC_PASSWORD=s3cret"}
	s.Mapek(0, "init", "--for", "slurm")
	s.edit("mapek/slurm.yaml", `wait_like: 15m`, "wait_like: 1s")
	s.edit(configFile, `(?m)^mode: observe`, "mode: act")
	s.edit(configFile, `name: cluster`, "name: cluster\n    "+short.every)
	s.edit(configFile, `(?ms)^effectors:.*?observe_only: true`, fmt.Sprintf(`  - name: bmc
    actions: [power_on, power_off]
    %[1]s
    ipmi:
      addresses: {%[2]s: %[3]q}
      user: mapek
      password: {env: BMC_PASSWORD}
      %[4]s
  - name: agents
    %[1]s
    agent: %[5]s
safety: {%[6]s}
`, short.every, machine.Name, machine.BMC, short.shutdownLimit, agentSettings(t), short.doubt))
	s.Start("--config", configFile, "--rules", "mapek")
	return s
}

func agentSettings(t *testing.T) string {
	const form = `{url: "https://${subject}:8471", token: {file: %[1]s/agent.token}, tls: {ca: %[1]s/agent.pem}}`
	return fmt.Sprintf(form, rig.Bed(t))
}

// edit replaces what a pattern finds in a file.
func (s *site) edit(name, pattern, replacement string) {
	s.t.Helper()
	text := s.Read(name)
	require.Regexp(s.t, pattern, text)
	s.Write(name, regexp.MustCompile(pattern).ReplaceAllLiteralString(text, replacement))
}

// await returns the first change of an action into a state.
func (s *site) await(name string, state knowledge.State) knowledge.Decision {
	s.t.Helper()
	rig.AwaitWithin(s.t, guest.BootPatience, fmt.Sprintf("%s is %s", name, state), func() bool {
		return len(s.Actions(name, state)) > 0
	})
	return s.Actions(name, state)[0]
}

// done lists the actions that have succeeded, in order.
func (s *site) done() (names []string) {
	for _, decision := range s.Decisions() {
		if decision.Kind == knowledge.KindAction && decision.State == knowledge.Done {
			names = append(names, decision.Name)
		}
	}
	return names
}

func (s *site) status() (status console.Status) {
	body, ok := s.Get("/v1/status")
	require.True(s.t, ok, "%s", body)
	require.NoError(s.t, json.Unmarshal(body, &status))
	return status
}

// boots returns the kernel's id for each boot of the machine so far.
func (s *site) boots() (ids []string) {
	for _, found := range regexp.MustCompile(`booted as (\S+)`).FindAllStringSubmatch(s.machine.Console(), -1) {
		ids = append(ids, found[1])
	}
	return ids
}

// job keeps the machine's processor busy until its input ends, and then prints the id of the boot that it ran in.
type job struct {
	srun           *exec.Cmd
	input          io.Closer
	output, errors strings.Builder
}

func (s *site) submit() *job {
	s.t.Helper()
	const script = `(while :; do :; done) & cat; kill $!; cat /proc/sys/kernel/random/boot_id`
	j := &job{srun: s.machine.Command("srun", "--chdir=/", "/bin/sh", "-c", script)}
	j.srun.Stdout = &j.output
	j.srun.Stderr = &j.errors
	var err error
	j.input, err = j.srun.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, j.srun.Start())
	return j
}

func (s *site) jobState() string { return s.machine.Outside("squeue", "--noheader", "--format=%T") }

// finish lets a job end, which must be with success.
func (s *site) finish(j *job) (boot string) {
	s.t.Helper()
	require.NoError(s.t, j.input.Close())
	rig.Await(s.t, "the job has ended", func() bool { return s.jobState() == "" })
	require.NoError(s.t, j.srun.Wait(), j.errors.String())
	return strings.TrimSpace(j.output.String())
}
