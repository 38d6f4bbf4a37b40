//go:build bed

// Package guest runs the virtual machines of .ci/bed/machine.sh.
package guest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// BootPatience bounds a wait for a boot, which takes minutes on an emulated processor when the real ones are busy.
const BootPatience = 8 * time.Minute

// PoweredDown is the kernel's last word on the console, when the system has shut itself down.
const PoweredDown = "reboot: Power down"

var made atomic.Int32

// Machine is the only node of a Slurm cluster, whose controller runs in the bed.
type Machine struct {
	// Name is its name in Slurm, in /etc/hosts and in its agent's certificate.
	Name string
	// BMC is the address of its IPMI simulator, whose user is mapek with the password s3cret.
	BMC string

	t    *testing.T
	home string
}

// Boot returns a new machine once Slurm has it in service. If the test fails, its console is shown.
func Boot(t *testing.T, kernelArguments ...string) *Machine {
	t.Helper()
	number := made.Add(1)
	port := fmt.Sprint(9000 + number)
	m := &Machine{Name: fmt.Sprint("m", number), BMC: "127.0.0.1:" + port, t: t}
	m.home = filepath.Join(rig.Bed(t), m.Name)
	arguments := append([]string{m.home, fmt.Sprint(number)}, kernelArguments...)
	m.Outside(filepath.Join(rig.Bed(t), "new-machine"), arguments...)

	bmc := exec.CommandContext(t.Context(), "bmc", port)
	bmc.Dir = m.home
	require.NoError(t, bmc.Start())
	t.Cleanup(func() {
		_ = bmc.Wait() // the context has killed it, and the machine with it
		if t.Failed() {
			t.Log("the console:\n", m.Console())
			t.Log("the controller's log:\n", m.read("log/controller.log"))
		}
	})
	// A controller that began earlier would ping the machine in vain, and might hear of that only once it is up.
	rig.AwaitWithin(t, BootPatience, "slurmd listens", m.slurmdListens)
	m.Outside("slurmctld")
	rig.AwaitWithin(t, BootPatience, m.Name+" is in service", func() bool { return m.Slurm("StateComplete") == "idle" })
	return m
}

func (m *Machine) slurmdListens() bool {
	dialer := net.Dialer{Timeout: 5 * time.Second}
	connection, err := dialer.DialContext(m.t.Context(), "tcp", m.Name+":6818")
	return err == nil && connection.Close() == nil
}

// SlurmConf returns the variable that points Slurm's commands to the machine's controller.
func (m *Machine) SlurmConf() string { return "SLURM_CONF=" + filepath.Join(m.home, "slurm.conf") }

// Command prepares a program that runs in the bed, and knows the machine's controller.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), program, args...)
	cmd.Dir = rig.Bed(m.t)
	cmd.Env = append(os.Environ(), m.SlurmConf())
	return cmd
}

// Outside runs a [Machine.Command], which must succeed, and returns what it prints.
func (m *Machine) Outside(program string, args ...string) string {
	m.t.Helper()
	out, err := m.Command(program, args...).CombinedOutput()
	require.NoError(m.t, err, "%s %s\n%s", program, args, out)
	return strings.TrimSpace(string(out))
}

// Slurm returns a field of sinfo for the machine.
func (m *Machine) Slurm(field string) string {
	m.t.Helper()
	return m.Outside("sinfo", "--noheader", "--Format="+field+":0")
}

// Console returns what the machine has printed, over all its boots.
func (m *Machine) Console() string { return m.read("console") }

// Running reports whether QEMU runs the machine. QEMU deletes this file when it ends.
func (m *Machine) Running() bool { return m.read("qemu.pid") != "" }

func (m *Machine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.home, name))
	return string(text)
}
