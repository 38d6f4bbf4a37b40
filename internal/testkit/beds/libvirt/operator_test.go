//go:build bed

package libvirt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/knowledge"
)

// The files that `mapek init --for libvirt` writes, and the flags that it says to use them with.
const configFile, rulesFile = "mapek/config/mapek.yaml", "mapek/libvirt.yaml"

var starterFlags = []string{"--config", configFile, "--rules", "mapek"}

// patience bounds a wait for the loop, which may take a migration and a shutdown on a busy machine.
const patience = 2 * rig.Patience

// manyCores is for the tests that are not about load. On a busy machine, even an idle guest waits for the
// processor, and that counts as demand.
const manyCores = 16

// object is a mapping in a YAML file.
type object = map[string]any

// operator runs mapek for a site, from the files that init writes.
type operator struct {
	*rig.Operator
	t        *testing.T
	site     *site
	patience time.Duration
}

// newOperator runs init, and gives its config only the site's addresses and capacities, the BMCs, and the mode.
// From here on the site's guests are watched.
func newOperator(s *site, cores int) *operator {
	o := &operator{Operator: rig.New(s.t), t: s.t, site: s, patience: patience}
	o.Env = []string{"BMC_PASSWORD=s3cret"}
	o.Mapek(0, "init", "--for", "libvirt")

	hosts, bmcs := object{}, object{}
	for _, h := range s.hosts {
		// Each daemon reports the cores and memory of the real machine.
		hosts[h.name] = object{"uri": h.uri(), "cores": cores, "memory_mb": 8 * guestMemoryMB}
		bmcs[h.name] = fmt.Sprint("127.0.0.1:", h.bmcPort)
	}
	o.edit(configFile, func(config object) {
		config["mode"] = "act"
		cluster := entry(config, "connectors", 0)
		settings := cluster["libvirt"].(object)
		delete(settings, "uri")
		settings["hosts"] = hosts
		settings["shared_paths"] = []string{s.shared()}
		config["connectors"] = []any{cluster, object{
			"name": "bmc", "actions": []string{knowledge.DoPowerOn, knowledge.DoPowerOff},
			"ipmi": object{"addresses": bmcs, "user": "mapek", "password": object{"env": "BMC_PASSWORD"}},
		}}
		delete(config, "effectors") // it only stands in for the BMCs
	})
	s.watch()
	return o
}

// newHastyOperator also shortens durations from minutes to seconds, and changes nothing else.
// TestSlowPackingAndWakingWithTheDefaults leaves them as they are.
func newHastyOperator(s *site, cores int) *operator {
	o := newOperator(s, cores)
	o.edit(configFile, func(config object) {
		entry(config, "connectors", 0)["every"] = "1s"
		entry(config, "connectors", 1)["every"] = "2s"
		config["safety"] = object{
			"budget":     object{"least_on": "1s", "least_off": "1s"},
			"migrations": object{"backoff": "2s"},
		}
	})
	o.edit(rulesFile, func(rules object) {
		params := entry(rules, "policies", 0)["limits"].(object)
		params["load_window"] = "20s"
		params["look_again"] = "5s"
	})
	return o
}

func (o *operator) edit(name string, change func(object)) {
	o.t.Helper()
	var file object
	require.NoError(o.t, yaml.Unmarshal([]byte(o.Read(name)), &file))
	change(file)
	text, err := yaml.Marshal(file)
	require.NoError(o.t, err)
	o.Write(name, string(text))
}

func entry(file object, list string, index int) object { return file[list].([]any)[index].(object) }

func (o *operator) start() { o.Start(starterFlags...) }

// restart kills the loop, with no time to tidy up, and starts it again.
func (o *operator) restart() {
	o.Stop(syscall.SIGKILL)
	o.start()
}

// ask runs a command against the loop, which must succeed.
func (o *operator) ask(args ...string) string {
	o.t.Helper()
	return o.Mapek(0, append(args, "--data", "data")...)
}

func (o *operator) status() (status console.Status) {
	o.t.Helper()
	body, ok := o.Get("/v1/status")
	require.True(o.t, ok, "%s", body)
	require.NoError(o.t, json.Unmarshal(body, &status))
	return status
}

// await waits until something is so, and shows the loop's status if it never is.
func (o *operator) await(what string, holds func() bool) {
	o.t.Helper()
	defer func() {
		if o.t.Failed() {
			o.t.Log(o.ask("status"))
		}
	}()
	began := time.Now()
	rig.AwaitWithin(o.t, o.patience, what, holds)
	o.t.Logf("after %.0f s, %s", time.Since(began).Seconds(), what)
}

// awaitAction returns the first change of an action into a state.
func (o *operator) awaitAction(name string, state knowledge.State) knowledge.Decision {
	o.t.Helper()
	o.await(fmt.Sprintf("a %s is %s", name, state), func() bool { return len(o.Actions(name, state)) > 0 })
	return o.Actions(name, state)[0]
}

// awaitAsleep returns the first host that the loop switches off.
func (o *operator) awaitAsleep() *host {
	o.t.Helper()
	asleep := o.site.host(o.awaitAction(knowledge.DoPowerOff, knowledge.Done).Subject)
	assert.False(o.t, asleep.on())
	assert.Equal(o.t, []string{shutdown}, asleep.commands())
	return asleep
}

// awaitSamples lets the loop hear of so many more loads, and so gives it as many chances to do wrong.
func (o *operator) awaitSamples(of *host, count int) {
	o.t.Helper()
	samples := func() (count int) {
		body, ok := o.Get("/v1/events")
		require.True(o.t, ok, "%s", body)
		for line := range bytes.Lines(body) {
			var event struct {
				Type    string `json:"type"`
				Subject string `json:"subject"`
			}
			require.NoError(o.t, json.Unmarshal(line, &event))
			if event.Type == knowledge.EventLoad && event.Subject == of.name {
				count++
			}
		}
		return count
	}
	before := samples()
	o.await(fmt.Sprintf("%s has sent %d more loads", of.name, count), func() bool { return samples() >= before+count })
}

// moves returns the changes of the loop's migrations of a guest into a state.
func (o *operator) moves(g *guest, state knowledge.State) []knowledge.Decision {
	return slices.DeleteFunc(o.Actions(knowledge.DoMigrate, state), func(d knowledge.Decision) bool {
		return d.Subject != g.task()
	})
}

// task is the loop's name for a guest.
func (g *guest) task() string { return g.name + "@" + g.uuid[:8] }

// conclude checks that each guest is whole on one host, and that the loop's log replays to the same decisions.
func (o *operator) conclude() {
	o.t.Helper()
	o.ask("pause")
	for _, g := range o.site.guests {
		if g.mustRun.Load() {
			g.awaitSettled()
		}
	}
	o.ask("verify")
}
