//go:build bed

package systemd

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/guest"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

const (
	// session is what the shell is sent for a script.
	session   = "(set -eo pipefail; cd /root\n%s\n) </dev/null; printf '\\nexit status %%d\\n' $?; exit\n"
	succeeded = "\nexit status 0\n"
)

// shell is root's shell in a machine, as one test uses it.
type shell struct {
	*guest.Machine
	t *testing.T
}

// try runs a script in the machine, up to the first command that fails.
func (s shell) try(script string) (output string, ok bool) {
	dialer := net.Dialer{Timeout: time.Minute}
	connection, err := dialer.DialContext(s.t.Context(), "tcp", s.Name+":23")
	if err != nil {
		return err.Error(), false
	}
	defer connection.Close() //nolint:errcheck // the answer has been read
	require.NoError(s.t, connection.SetDeadline(time.Now().Add(guest.BootPatience)))
	_, err = fmt.Fprintf(connection, session, script)
	if err != nil {
		return err.Error(), false
	}
	answer, _ := io.ReadAll(connection) // one that is cut short has no status
	output, ok = strings.CutSuffix(string(answer), succeeded)
	return strings.TrimSpace(output), ok
}

// run returns what a script prints, which must succeed.
func (s shell) run(script string) string {
	s.t.Helper()
	output, ok := s.try(script)
	require.True(s.t, ok, "%s\n%s", script, output)
	return output
}

// await runs a script until it succeeds.
func (s shell) await(script string) {
	s.t.Helper()
	rig.AwaitWithin(s.t, guest.BootPatience, script, func() bool {
		_, ok := s.try(script)
		if !ok {
			time.Sleep(2 * time.Second) // each try takes much of the machine's one processor
		}
		return ok
	})
}

// show returns some properties of a unit, as lines of NAME=VALUE.
func (s shell) show(unit, properties string) []string {
	s.t.Helper()
	return strings.Split(s.run("systemctl show --property="+properties+" "+unit), "\n")
}

// writable returns those of some paths that root can write to among a unit's mounts.
func (s shell) writable(unit, paths string) []string {
	s.t.Helper()
	const script = `pid=$(systemctl show --value --property=MainPID %s)
nsenter --mount --target "$pid" sh -c 'for path in %s; do [ ! -w $path ] || echo $path; done'`
	return strings.Fields(s.run(fmt.Sprintf(script, unit, paths)))
}
