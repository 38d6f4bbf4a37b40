package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// timedRow is a row of the section "commands". It shows the highest figures among its calls.
//
// A call is the arguments of a command, or a method and a path. [site.lookUp] fills in its $names.
type timedRow struct {
	name  string
	calls []string
}

func row(name string, calls ...string) timedRow { return timedRow{name, calls} }

// fileRows need no loop.
var fileRows = []timedRow{
	row("`init`, `rules`, `schema`, `clusters`, `version`, `completion`, `help`",
		"init $new", "rules", "schema", "clusters", "version", "completion bash", "help"),
	row("`demo`", "demo"),
	row("`check`", "check $dir/rules"),
	row("`test`", "test --coverage $dir/rules"),
	row("`replay`", "replay --rules $dir/rules $dir/events.jsonl"),
	row("`diff`", "diff $dir/rules $dir/changed.yaml $dir/events.jsonl"),
	row("`explain`, of files", "explain --subject n0001 --rules $dir/rules $dir/events.jsonl"),
	row("`estimate`", "estimate $dir/sacct.txt $dir/nodes.txt"),
	row("`simulate`", "simulate --workload generated --tasks $simulated"),
	row("`compare`", "compare --workload generated --tasks $simulated --strategy headroom,wpm"),
	row("`schedule`", "schedule gaussian-$matrix"),
	row("`calibrate`", "calibrate $dir/power.csv"),
	row("`doctor`", "doctor --config $dir/site.yaml"),
}

// runningRows ask a running loop, in this order. The first two hosts have no tasks.
var runningRows = []timedRow{
	row("`POST /v1/events`, a load of each host", "POST /v1/events"),
	row("`POST /v1/alertmanager`, an alert of each host", "POST /v1/alertmanager"),
	row("`GET /`, `/page/…`, `/healthz`, `/readyz`, `/v1/openapi.json`",
		"GET /", "GET /page/main.js", "GET /healthz", "GET /readyz", "GET /v1/openapi.json"),
	row("`GET /metrics`, which first ranks what keeps hosts on", "GET /metrics"),
	row("`GET /metrics`, again", "GET /metrics"),
	row("`GET /v1/page`, each view", "GET /v1/page", "GET /v1/page?view=decisions&find=n0007", "GET /v1/page?view=rules"),
	row("`GET /v1/page`, a host or a decision", "GET /v1/page?host=n0007", "GET /v1/page?decision=$plan"),
	row("`status`, `GET /v1/status`", "status --data $data", "GET /v1/status"),
	row("`savings`, `GET /v1/savings`", "savings --data $data", "GET /v1/savings"),
	row("`clusters --data`, `GET /v1/cluster`", "clusters --data $data", "GET /v1/cluster"),
	row("`GET /v1/decisions`", "GET /v1/decisions"),
	row("`GET /v1/explain/…`", "GET /v1/explain/decision?id=$plan", "GET /v1/explain/subject?subject=n0007"),
	row("`approve`, `reject`", "approve $plan --data $data", "reject $plan --data $data"),
	row("`pause`, `resume`, `POST /v1/commands`",
		"pause --data $data", "resume --data $data", "POST /v1/commands"),
	row("`drain`, `sleep`, `wake`, `power-test`, of one host",
		"drain n0001 --data $data", "sleep n0001 --wait --data $data", "wake n0001 --wait --data $data",
		"power-test n0001 --data $data"),
	row("`hold`, of all hosts", "hold * --wait --data $data"),
	row("`orders`, `GET /v1/orders`", "orders --data $data", "GET /v1/orders"),
	row("`release`, of all hosts", "release * --wait --data $data"),
	row("`wake-all`", "wake-all --data $data"),
	row("`record`", "record $dir/log.gz --data $data"),
	row("`record --events`", "record --events $new --data $data"),
	row("`backup`", "backup $dir/backup --data $data"),
}

// stoppedRows use what the loop has left.
var stoppedRows = []timedRow{
	row("`verify`", "verify $dir/log.gz"),
	row("`restore`", "restore $dir/backup --data $new"),
	row("`recover`", "recover --data $data"),
}

// effort is what a call took. Its CPU includes the loop's, and its memory is that of the command alone.
type effort struct {
	cpu, wait time.Duration
	megabytes float64
}

func (c effort) max(other effort) effort {
	return effort{max(c.cpu, other.cpu), max(c.wait, other.wait), max(c.megabytes, other.megabytes)}
}

// namedEffort is one row's effort at one size.
type namedEffort struct {
	name string
	effort
}

// commands times every command and route, on a small and on a large input.
func (b *bench) commands() (*table, error) {
	onSmall, err := b.timeAll(small)
	if err != nil {
		return nil, err
	}
	onLarge, err := b.timeAll(large)
	if err != nil {
		return nil, err
	}
	t := &table{
		header: []string{"Command or route", "Small: CPU, ms", "Memory, MB", "Large: CPU, ms", "Wait, ms", "Memory, MB"},
		timed:  true,
	}
	for i, less := range onSmall {
		more := onLarge[i]
		t.rows = append(t.rows, []string{
			less.name, milliseconds(less.cpu), cell(less.megabytes),
			milliseconds(more.cpu), milliseconds(more.wait), cell(more.megabytes),
		})
	}
	return t, nil
}

func milliseconds(length time.Duration) string { return cell(length.Seconds() * 1000) }

// cell is empty for a figure that does not apply, such as the memory of a route.
func cell(figure float64) string {
	if figure == 0 {
		return ""
	}
	return memory.Format(simulation.Figures{memory.Key: math.Ceil(figure)})
}

// timeAll generates inputs of one size, and goes through all rows.
func (b *bench) timeAll(size inputSize) ([]namedEffort, error) {
	s, err := newSite(b, filepath.Join(b.scratch, size.name), size)
	if err != nil {
		return nil, err
	}
	defer s.close()
	steps := []func() error{
		func() error { return s.timeRows(fileRows) },
		s.timeIntake,
		s.timeIdleness,
		func() error { return s.timeRows(runningRows) },
		s.timeRestart,
		func() error { return s.timeRows(stoppedRows) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s.efforts, nil
}

func (s *site) timeRows(rows []timedRow) error {
	for _, r := range rows {
		var most effort
		for _, call := range r.calls {
			taken, err := s.timeCall(call)
			if err != nil {
				return fmt.Errorf("%s: %w", call, err)
			}
			most = most.max(taken)
		}
		s.note(r.name, most)
	}
	return nil
}

func (s *site) note(name string, taken effort) {
	fmt.Fprintf(os.Stderr, "%s, %s: CPU %d ms, wait %d ms, %.0f MB\n",
		s.size.name, name, taken.cpu.Milliseconds(), taken.wait.Milliseconds(), taken.megabytes)
	s.efforts = append(s.efforts, namedEffort{name, taken})
}

// timeCall also counts what the loop does after it has answered, until it is quiet again.
func (s *site) timeCall(call string) (taken effort, err error) {
	words, err := s.expand(call)
	if err != nil {
		return effort{}, err
	}
	forgetPeak()
	loopBefore := s.loop.awaitQuiet()
	began := time.Now()
	if isRoute(call) {
		err = s.request(words[0], words[1])
	} else {
		taken, err = s.command(words)
	}
	taken.wait = time.Since(began)
	taken.cpu += s.loop.awaitQuiet() - loopBefore
	return taken, err
}

func isRoute(call string) bool {
	return strings.HasPrefix(call, "GET ") || strings.HasPrefix(call, "POST ")
}

// command throws the results away, so that they do not swell this process.
func (s *site) command(args []string) (effort, error) {
	const differs = 1 // the exit status of a diff that has found something
	var stderr bytes.Buffer
	command := exec.CommandContext(s.bench.ctx, s.bench.mapek, args...)
	command.Stderr = &stderr
	err := command.Run()
	if err != nil && (args[0] != "diff" || command.ProcessState.ExitCode() != differs) {
		return effort{}, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return effortOf(command.ProcessState), nil
}

func effortOf(ended *os.ProcessState) effort {
	return effort{cpu: ended.UserTime() + ended.SystemTime(), megabytes: peakMegabytes(ended)}
}
