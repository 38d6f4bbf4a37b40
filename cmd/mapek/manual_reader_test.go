package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/manual"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// reader is someone at a terminal who follows one page of the manual.
type reader struct {
	t      *testing.T
	folder string
	// place is that of the block in hand, and set the YAML blocks that it continues.
	place string
	set   []string
	// address is that of the page's running loop, and ids has its ids by how the page's begin.
	address string
	ids     map[string]string
}

const (
	shownAddress  = "localhost:8470"
	shownIDLength = 4
)

func newReader(t *testing.T) *reader {
	r := &reader{t: t, folder: t.TempDir(), ids: map[string]string{}}
	require.NoError(t, os.Symlink(filepath.Join(testenv.Root(), "examples"), filepath.Join(r.folder, "examples")))
	return r
}

func (r *reader) save(name, text string) {
	path := filepath.Join(r.folder, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) shell(line string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", "exec "+line)
	cmd.Dir = r.folder
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "HOME=" + r.folder, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// run returns all that a line prints, and its exit status. It refuses those that look at this machine or its cluster.
func (r *reader) run(line string) (string, int) {
	require.Regexp(r.t, `^(mapek|curl|mkdir|sed) `, line, "%s: mark the block not-run", r.place)
	require.NotRegexp(r.t, `mapek (agent|doctor|run)\b|--(nats|serve)`, line, "%s: mark the block not-run", r.place)
	if strings.HasPrefix(line, "curl ") {
		testenv.Program(r.t, "curl")
		require.True(r.t, r.address != "" && strings.Contains(line, shownAddress), "%s: curl may only call the page's own loop", r.place)
		line = strings.ReplaceAll(line, shownAddress, r.address)
	}
	for shown, actual := range r.ids {
		line = strings.ReplaceAll(line, " "+shown+" ", " "+actual+" ")
	}
	cmd := r.shell(line)
	out, _ := cmd.CombinedOutput()
	return progressLine.ReplaceAllString(string(out), ""), cmd.ProcessState.ExitCode()
}

// progressLine is how compare counts its runs, which end in any order, and what estimate says on a slow machine.
var progressLine = regexp.MustCompile(`(?m)^(\d+/\d+ simulated .*|reading the history|[a-z ]+: \d+ %)\n`)

// startLoop leaves `mapek run` running until the page ends, on a free port.
func (r *reader) startLoop(line string) {
	require.Regexp(r.t, `^mapek run .*$`, line, r.place)
	log, err := os.Create(filepath.Join(r.t.TempDir(), "log"))
	require.NoError(r.t, err)
	cmd := r.shell(line + " --listen 127.0.0.1:0")
	cmd.Stderr, cmd.WaitDelay = log, sidecarPatience
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	require.NoError(r.t, cmd.Start())
	r.t.Cleanup(func() {
		_ = cmd.Wait() // it reports the test's end as an error
		assert.Zero(r.t, cmd.ProcessState.ExitCode(), line)
		assert.NoError(r.t, log.Close())
	})
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		text, err := os.ReadFile(log.Name())
		require.NoError(t, err)
		require.Contains(t, string(text), `"ready"`)
		r.address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(string(text))
	}, sidecarPatience, 20*time.Millisecond, r.place)
}

// runSession runs each command of a console block. A running loop is given time to reach the state shown.
func (r *reader) runSession(block manual.Block) {
	require.True(r.t, strings.HasPrefix(block.Text, "$ "), "%s: a console block starts with a command", r.place)
	found := false
	for _, example := range regexp.MustCompile(`(?m)^\$ `).Split(joinLines(block.Text), -1)[1:] {
		line, shown, _ := strings.Cut(example, "\n")
		pattern, ids := outputPattern(shown, r.address != "", block.Is("varies"))
		out, status := r.run(line)
		for deadline := time.Now().Add(sidecarPatience / 4); r.address != "" && !pattern.MatchString(out) && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
			out, status = r.run(line)
		}
		match := pattern.FindStringSubmatch(out)
		if match == nil {
			require.FailNow(r.t, r.place+": other output", "$ %s\n%s\nThe page shows:\n%s", line, out, shown)
		}
		for i, id := range ids {
			r.ids[id[:shownIDLength]] = match[i+1]
		}
		require.Contains(r.t, []int{0, exitFound}, status, "%s: %s", r.place, line)
		found = found || status == exitFound
	}
	assert.Equal(r.t, block.Is("finds"), found, "%s: the mark finds says that a command exits with 1", r.place)
}

var outputPart = regexp.MustCompile(`(?m)(^\.\.\.\n)|(\d{4}-\d\d-\d\dT[\d:.]+Z)|\b([0-9a-z]{16}|[0-9a-z]{8})\b|(\d+)|(?s:.)`)

// outputPattern matches what a page shows, where a line of ... stands for any lines. A live loop has other times and
// ids: the pattern captures those ids, in the order of the ones returned.
func outputPattern(shown string, live, numbersVary bool) (*regexp.Regexp, []string) {
	var pattern strings.Builder
	var ids []string
	for _, part := range outputPart.FindAllStringSubmatch(shown, -1) {
		switch lines, stamp, id, number := part[1], part[2], part[3], part[4]; {
		case lines != "":
			pattern.WriteString(`(?:.*\n)*`)
		case live && stamp != "":
			pattern.WriteString(`[\dT:.-]+Z`)
		case live && strings.ContainsAny(id, "0123456789"):
			pattern.WriteString(`(\w+)`)
			ids = append(ids, id)
		case numbersVary && number != "":
			pattern.WriteString(`\d+`)
		default:
			pattern.WriteString(regexp.QuoteMeta(part[0]))
		}
	}
	return regexp.MustCompile(`^` + pattern.String() + `$`), ids
}

func TestTheManualsOutputIsComparedStrictly(t *testing.T) {
	const shown = "plan kkn8jr4b at 2026-01-05T10:00:00Z: 2 hosts\n...\n"
	for _, c := range []struct {
		out                string
		live, varies, fits bool
	}{
		{out: "plan kkn8jr4b at 2026-01-05T10:00:00Z: 2 hosts\nmore\n", fits: true},
		{out: "plan abcdefgh at 2026-01-05T10:00:00Z: 2 hosts\n"},
		{out: "plan abcdefgh at 2027-02-03T04:05:06.7Z: 2 hosts\n", live: true, fits: true},
		{out: "plan abcdefgh at 2027-02-03T04:05:06.7Z: 3 hosts\n", live: true},
		{out: "plan abcdefgh at 2027-02-03T04:05:06.7Z: 3 hosts\n", live: true, varies: true, fits: true},
		{out: "plan abcdefgh at 2027-02-03T04:05:06.7Z: 3 tasks\n", live: true, varies: true},
	} {
		pattern, _ := outputPattern(shown, c.live, c.varies)
		assert.Equal(t, c.fits, pattern.MatchString(c.out), "%+v", c)
	}
}
