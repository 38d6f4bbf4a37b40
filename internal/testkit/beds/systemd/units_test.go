//go:build bed

// Package systemd installs the Debian package in a virtual machine, and has its systemd run the units.
package systemd

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/nodeagent"
	"github.com/mapek-project/mapek/internal/testkit/beds/guest"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

const (
	loop, agent = "mapek.service", "mapek-agent.service"
	both        = loop + " " + agent
	status      = "mapek status --data /var/lib/mapek"
	maxFreq     = "/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq"
)

// TestTheLifeOfThePackage has steps that build on each other, since a boot takes long.
func TestTheLifeOfThePackage(t *testing.T) {
	machine := guest.Boot(t, "systemd.service_watchdogs=no") // a busy machine would set them off
	for _, step := range []struct {
		name string
		run  func(*testing.T, shell)
	}{
		{"it is installed as the manual says", install},
		{"a reload keeps the process", reload},
		{"each unit can write only where it must", confine},
		{"the agent sets a frequency and restores it", setFrequency},
		{"the loop reaches Slurm and the agent", observe},
		{"an upgrade restarts the units", upgrade},
		{"the power button stops them in order, and a boot starts them", powerCycle},
		{"they stop cleanly, and a purge leaves nothing", purge},
	} {
		passed := t.Run(step.name, func(t *testing.T) { step.run(t, shell{machine, t}) })
		if !passed {
			journal, _ := shell{machine, t}.try("journalctl --no-pager --unit=mapek --unit=mapek-agent")
			t.Fatal("the journal:\n", journal)
		}
	}
}

func install(t *testing.T, s shell) {
	s.run("apt install --yes ./mapek_*.deb")
	for _, unit := range []string{loop, agent} {
		state := s.show(unit, "ActiveState,UnitFileState")
		assert.ElementsMatch(t, []string{"ActiveState=inactive", "UnitFileState=disabled"}, state)
	}
	s.run("systemctl enable --now mapek-agent")
	s.run(`rm /etc/mapek/energy.yaml /etc/mapek/config/mapek.yaml
mapek init /etc/mapek --for slurm
runuser -u mapek -- mapek doctor --config /etc/mapek/config/mapek.yaml --rules /etc/mapek --data /var/lib/mapek
systemctl enable --now mapek
` + status)
	awaitBothServing(t, s)
}

func awaitBothServing(t *testing.T, s shell) {
	t.Helper()
	assert.Contains(t, askAgent(t, s, http.MethodGet, nodeagent.PathReading, ""), `"cores":1`)
	s.await(status)
	for _, unit := range []string{loop, agent} {
		assert.ElementsMatch(t, []string{"ActiveState=active", "NRestarts=0"}, s.show(unit, "ActiveState,NRestarts"))
	}
}

// askAgent waits until the agent answers, which must be with success.
func askAgent(t *testing.T, s shell, method, path, body string) string {
	t.Helper()
	certificate, err := os.ReadFile(filepath.Join(rig.Bed(t), "agent.pem"))
	require.NoError(t, err)
	token, err := os.ReadFile(filepath.Join(rig.Bed(t), "agent.token"))
	require.NoError(t, err)
	trusted := x509.NewCertPool()
	require.True(t, trusted.AppendCertsFromPEM(certificate))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}
	client := http.Client{Transport: transport, Timeout: rig.Patience}
	url := "https://" + s.Name + ":8471" + path

	var answer []byte
	rig.AwaitWithin(t, guest.BootPatience, "the agent answers", func() bool {
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close() //nolint:errcheck // only read
		answer, err = io.ReadAll(response.Body)
		require.Equal(t, http.StatusOK, response.StatusCode, "%s", answer)
		return err == nil
	})
	return string(answer)
}

// observe has the hardened loop run Slurm's commands, use MUNGE's socket, resolve a name and read a secret.
func observe(t *testing.T, s shell) {
	s.run(`install -m 600 /dev/null /etc/mapek/secrets.env
echo "AGENT_TOKEN=$(cat /etc/mapek/agent.token)" >/etc/mapek/secrets.env
install -m 644 /etc/mapek/agent.pem /etc/mapek/ca.pem
agent='{url: "https://${subject}:8471", token: {env: AGENT_TOKEN}, tls: {ca: /etc/mapek/ca.pem}}'
sed -i "/^    slurm: {}/a\\  - {name: agents, agent: $agent}" /etc/mapek/config/mapek.yaml
systemctl restart mapek`)
	// Only the agent can tell the loop of this speed.
	askAgent(t, s, http.MethodPut, nodeagent.PathFrequency, `{"sequence":1,"speed":0.5}`)
	s.await(`mapek record --events - --data /var/lib/mapek | grep -F '"state":"on","speed":0.5'`)
	s.await(status + ` --json | grep -F '"hosts":{"on":1}'`)
}

func reload(t *testing.T, s shell) {
	// The reload comes as early as any can.
	before := s.run("systemctl restart mapek; systemctl show --property=MainPID mapek; systemctl reload mapek")
	s.await("journalctl --unit=mapek | grep 'reading the rules again'")
	assert.ElementsMatch(t, []string{before, "NRestarts=0"}, s.show(loop, "MainPID,NRestarts"))
}

func confine(t *testing.T, s shell) {
	const paths = "/etc /usr /var/lib /var/lib/mapek /var/lib/mapek-agent " +
		"/proc/sys/vm/swappiness /sys/power /sys/devices/system/cpu"
	assert.Equal(t, []string{"/var/lib/mapek"}, s.writable(loop, paths))
	assert.Equal(t, []string{"/var/lib/mapek-agent", "/sys/devices/system/cpu"}, s.writable(agent, paths))
	assert.Equal(t, "mapek 700", s.run("stat --format='%U %a' /var/lib/mapek"))
}

// setFrequency mounts plain files over the guest's processors, since QEMU's have no cpufreq driver.
func setFrequency(t *testing.T, s shell) {
	s.run(`mount -t tmpfs tmpfs /sys/devices/system/cpu
mkdir -p /sys/devices/system/cpu/cpu0/cpufreq
cd /sys/devices/system/cpu/cpu0/cpufreq
echo powersave >scaling_governor
echo 800000 >scaling_min_freq
echo 3000000 >scaling_max_freq
systemctl restart mapek-agent`)
	slowDown := func() {
		askAgent(t, s, http.MethodPut, nodeagent.PathFrequency, `{"sequence":1,"speed":0.5}`)
		require.Equal(t, "1500000", s.run("cat "+maxFreq))
	}
	slowDown()
	s.run("systemctl kill --signal=KILL mapek-agent")
	s.await("grep 3000000 " + maxFreq)
	assert.Equal(t, []string{"NRestarts=1"}, s.show(agent, "NRestarts"))

	slowDown()
	assert.Equal(t, "3000000", s.run("systemctl stop mapek-agent; cat "+maxFreq))
	s.run("systemctl start mapek-agent")
}

func upgrade(t *testing.T, s shell) {
	before := s.show(both, "MainPID")
	s.run("dpkg --install mapek_*.deb")
	for _, unit := range []string{loop, agent} {
		assert.NotContains(t, before, s.show(unit, "MainPID")[0])
	}
	awaitBothServing(t, s)
}

func powerCycle(t *testing.T, s shell) {
	power := func(command string) {
		host, port, _ := strings.Cut(s.BMC, ":")
		s.Outside("ipmitool", "-I", "lanplus", "-C", "3", "-L", "operator", "-H", host, "-p", port,
			"-U", "mapek", "-P", "s3cret", "power", command)
	}
	const cleanStops = "journalctl --unit=mapek --identifier=mapek --output=cat | grep -cw stopped"
	before := s.run(cleanStops)
	power("soft")
	rig.AwaitWithin(t, guest.BootPatience, "the machine is off", func() bool { return !s.Running() })
	assert.Contains(t, s.Console(), guest.PoweredDown)

	power("on")
	awaitBothServing(t, s)
	assert.NotEqual(t, before, s.run(cleanStops))
	s.run("mapek verify --data /var/lib/mapek")
}

func purge(t *testing.T, s shell) {
	s.run("systemctl stop " + both)
	for _, unit := range []string{loop, agent} {
		assert.ElementsMatch(t, []string{"Result=success", "ExecMainStatus=0"}, s.show(unit, "Result,ExecMainStatus"))
	}
	s.run("systemctl start " + both + "; apt purge --yes mapek")
	for _, unit := range []string{loop, agent} {
		state := s.show(unit, "ActiveState,LoadState")
		assert.ElementsMatch(t, []string{"ActiveState=inactive", "LoadState=not-found"}, state)
	}
	assert.Empty(t, s.run("find /var/lib /etc/systemd -name 'mapek*'"))
}
