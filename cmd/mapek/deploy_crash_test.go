//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/oncetest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

var kills = flag.Int("kills", 5, "how many processes each crash test kills")

// audit verifies the log of a site whose senders have stopped. Every event in it must have been
// decided once, the accepted ones must be among them, and each action must have had one key.
func (s *site) audit(options loop.LiveOptions) {
	s.tb.Helper()
	var err error
	options.Rules, err = rules.Load(filepath.Join(s.folder, "rules")) // other rules would end every symptom
	require.NoError(s.tb, err)
	live, err := loop.Start(s.tb.Context(), options)
	require.NoError(s.tb, err)
	var recording bytes.Buffer
	require.NoError(s.tb, live.Export(s.tb.Context(), &recording))
	require.NoError(s.tb, live.Close())

	logged, err := oncetest.Read(s.tb.Context(), &recording)
	require.NoError(s.tb, err)
	keys := map[string][]string{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for subject, calls := range s.calls {
		for _, call := range calls {
			keys[subject] = append(keys[subject], call.key)
		}
	}
	require.NoError(s.tb, logged.Check(s.accepted, keys))
	s.tb.Logf("%d hot events accepted, %d stored, %d outputs reproduced",
		len(s.accepted), len(logged.Stories), logged.Outputs)
}

// drain returns once all that is in the log has been sent, since actions start in the log's order.
func (s *site) drain(through *service) {
	s.tb.Helper()
	tries := 0
	await(s.tb, "a last event to be accepted", func() bool {
		tries++
		return s.overheat(through, fmt.Sprint("last", tries), 0) == http.StatusAccepted
	})
	for _, subject := range s.accepted {
		s.awaitCall(subject)
	}
}

func TestRunDecidesEachEventOnceHoweverOftenItIsKilled(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	process := site.run("data", nil).ready()
	stopLoad := site.load(200, 60*time.Millisecond, process, process)
	for kill := range *kills {
		if kill%3 == 2 { // some die while they are starting
			time.Sleep(rand.N(200 * time.Millisecond))
		} else {
			process.ready()
			site.awaitProgress()
			time.Sleep(rand.N(400 * time.Millisecond))
		}
		process.crash()
		process.start()
	}
	stopLoad()
	site.drain(process.ready())
	process.stop()
	site.audit(loop.LiveOptions{DataDir: filepath.Join(site.folder, "data")})
}

func TestFourProcessesAndTheirStandbysOutliveEachOtherAndNATSNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs eleven processes")
	}
	t.Parallel()
	site, cluster := newSite(t), startNATS(t)
	components, pairs := []string{"monitor", "analyzer", "planner", "executor"}, map[string][]*service{}
	for _, component := range components {
		for _, twin := range []string{"-a", "-b"} {
			pairs[component] = append(pairs[component], site.run(component+twin, cluster.env, "--nats", cluster.URL, "--only", component))
		}
	}
	for _, pair := range pairs {
		pair[0].ready()
		pair[1].ready()
	}
	stopLoad := site.load(20, 50*time.Millisecond, pairs["monitor"][0], pairs["monitor"][1], pairs["planner"][0])
	for kill := range *kills {
		site.awaitProgress()
		time.Sleep(rand.N(300 * time.Millisecond))
		victim, name := cluster.leader(t), "NATS leader"
		if turn := kill % 5; turn < len(components) {
			name = components[turn]
			if victim = pairs[name][rand.N(2)]; name == "executor" {
				victim, _ = leaderAndStandby(t, pairs[name])
			}
		}
		victim.crash()
		killed := time.Now()
		site.awaitProgress()
		t.Logf("actions flowed again %v after the %s was killed", time.Since(killed).Round(10*time.Millisecond), name)
		if victim.start(); pairs[name] != nil {
			victim.ready()
		}
	}
	stopLoad()
	site.drain(pairs["analyzer"][1])
	site.audit(loop.LiveOptions{NATS: cluster.NATS, Only: []string{"monitor"}})
	for _, pair := range pairs {
		assert.NotContains(t, pair[0].log()+pair[1].log(), natsPassword)
		pair[0].stop()
		pair[1].stop()
	}
}

func leaderAndStandby(t *testing.T, pair []*service) (leader, standby *service) {
	t.Helper()
	index := -1
	await(t, "one to have the lease", func() bool {
		index = slices.IndexFunc(pair, func(s *service) bool {
			log := s.log()
			return strings.Count(log, "has the lease, and") > strings.Count(log, "no longer has the lease")
		})
		return index >= 0
	})
	return pair[index], pair[1-index]
}

func TestAPausedLeaderThatComesBackCannotAct(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a lease to run out")
	}
	t.Parallel()
	site, cluster := newSite(t), startNATS(t)
	pair := []*service{site.run("a", cluster.env, "--nats", cluster.URL), site.run("b", cluster.env, "--nats", cluster.URL)}
	elsewhere := newSite(t)
	otherCell := elsewhere.run("c", cluster.env, "--nats", cluster.URL, "--cell", "other").ready()
	old, next := leaderAndStandby(t, []*service{pair[0].ready(), pair[1].ready()})

	// When the old leader wakes, its connection holds started actions with no result.
	site.held.Lock()
	old.signal(syscall.SIGSTOP)
	for i := range 10 {
		require.Equal(t, http.StatusAccepted, site.overheat(next, fmt.Sprint("hot", i), 0))
	}
	sender := site.awaitCall("hot9").sender
	old.signal(syscall.SIGCONT)
	old.awaitLog("no longer has the lease")
	site.held.Unlock()
	site.drain(old)
	for _, subject := range site.accepted {
		for _, call := range site.callsFor(subject) {
			require.Equal(t, sender, call.sender, subject)
		}
	}

	// The loops also outlive all three servers.
	for _, node := range cluster.nodes {
		node.crash()
	}
	for _, node := range cluster.nodes {
		node.start()
	}
	elsewhere.drain(otherCell)
	elsewhere.audit(loop.LiveOptions{NATS: loop.NATS{URL: cluster.URL, Cell: "other", Options: cluster.Options}, Only: []string{"monitor"}})
	site.audit(loop.LiveOptions{NATS: cluster.NATS, Only: []string{"monitor"}})

	for _, args := range []string{"backup copy --cell other", "restore copy --cell again"} {
		require.NoError(t, startService(t, site.folder, cluster.env, strings.Fields("mapek "+args+" --nats "+cluster.URL)...).cmd.Wait())
	}
	elsewhere.audit(loop.LiveOptions{NATS: loop.NATS{URL: cluster.URL, Cell: "again", Options: cluster.Options}, Only: []string{"monitor"}})

	stranger := site.run("d", append(cluster.env, "MAPEK_NATS_PASSWORD=guess"), "--nats", cluster.URL)
	require.EqualError(t, stranger.cmd.Wait(), "exit status 2")
	assert.Contains(t, stranger.log(), "Authorization Violation")
	assert.NotContains(t, stranger.log(), "guess")
}

func TestAFullDiskIsRefusedAndLosesNothing(t *testing.T) {
	t.Parallel()
	unshare := testenv.Program(t, "unshare")
	if said, err := exec.CommandContext(t.Context(), unshare, "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace for a small disk: %s", said)
	}
	site := newSite(t)
	onSmallDisk := []string{unshare, "--map-root-user", "--mount", "sh", "-c", `mkdir data && mount -t tmpfs -o size=72m none data && exec "$@"`, "sh"}
	process := startService(t, site.folder, nil, append(onSmallDisk, site.command("data", "")...)...).ready()
	filler := fmt.Sprintf("/proc/%d/cwd/data/filler", process.cmd.Process.Pid)

	// The disk fills to the last byte while an action is out, so even its result has to wait.
	site.held.Lock()
	require.Equal(t, http.StatusAccepted, site.overheat(process, "before", 0))
	site.awaitCall("before")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 72<<20), 0o600), syscall.ENOSPC)
	site.held.Unlock()
	process.awaitLog("waiting to write to the log")
	require.Equal(t, http.StatusServiceUnavailable, site.overheat(process, "refused", 0))

	require.NoError(t, os.Truncate(filler, 32<<20))
	process.awaitLog(`"state":"done"`)
	require.Equal(t, http.StatusServiceUnavailable, site.overheat(process, "refused", 0), "the reserve is not for events")
	process.awaitLog("events are refused")

	require.NoError(t, os.Remove(filler))
	process.awaitLog("there is room for events again")
	site.drain(process)
	assert.Len(t, site.callsFor("before"), 1)
	assert.Empty(t, site.callsFor("refused"))
}

func TestRunReloadsItsRules(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	process, reloads := site.run("data", nil).ready(), 0
	threshold := func(value int) string { return strings.Replace(deployRules, "> 200", fmt.Sprint("> ", value), 1) }
	awaitReload := func() {
		reloads++
		await(t, "a reload", func() bool { return strings.Count(process.log(), "reloaded the rules") == reloads })
	}
	at := func(name string) string { return filepath.Join(site.folder, "rules", name) }
	process.accept(heatEvent("h1", 99))

	put(t, site.folder, "rules/heat.yaml", strings.Replace(deployRules, "data.value > 80", "data.valeu > 80", 1))
	process.awaitLog("the old ones stay")
	assert.Contains(t, process.log(), "heat.yaml:4")
	site.drain(process)

	// An editor renames a new file into place.
	require.NoError(t, os.Rename(put(t, site.folder, "rules/.heat.swp", threshold(201)), at("heat.yaml")))
	awaitReload()

	// Kubernetes swaps the link to a folder.
	for version, link := range []string{"heat.yaml", ""} {
		folder := fmt.Sprint("..v", version)
		put(t, site.folder, "rules/"+folder+"/heat.yaml", threshold(202+version))
		require.NoError(t, os.Symlink(folder, at("..next")))
		require.NoError(t, os.Rename(at("..next"), at("..data")))
		if link != "" {
			require.NoError(t, os.Symlink("..data/heat.yaml", at("..next")))
			require.NoError(t, os.Rename(at("..next"), at(link)))
		}
		awaitReload()
	}

	// A change that keeps the file's size and time takes a signal.
	before, err := os.Stat(at("heat.yaml"))
	require.NoError(t, err)
	put(t, site.folder, "rules/heat.yaml", threshold(204))
	require.NoError(t, os.Chtimes(at("heat.yaml"), before.ModTime(), before.ModTime()))
	process.signal(syscall.SIGHUP)
	awaitReload()

	process.accept(heatEvent("h1", 99), heatEvent("h2", 99))
	site.awaitCall("h2")
	assert.Len(t, site.callsFor("h1"), 1, "the rule hot has not changed, so h1 was still firing")

	put(t, site.folder, "rules/heat.yaml", strings.Replace(deployRules, "> 80", "> 10", 1))
	awaitReload()
	process.accept(heatEvent("h3", 20))
	site.awaitCall("h3")
}
