package slurmfetch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/slurmlog"
	"github.com/mapek-project/mapek/internal/tool/estimate/slurmfetch"
)

var (
	since = time.Date(2026, 1, 5, 0, 0, 0, 0, time.Local)
	until = since.AddDate(0, 0, 10)
)

// oneLongJob is a sacct that lists, for any window, a job of user 4242 that outlasts the period.
const oneLongJob = `echo 'JobID|Submit|Start|End|Elapsed|AllocCPUS|UID'
echo '1|2026-01-01T00:00:00+0000|2026-01-01T00:00:00+0000|Unknown|30-00:00:00|4|4242'`

// install puts stand-ins for Slurm's commands alone on PATH, and returns the file in which they note their calls.
func install(t *testing.T, sacct string) (calls string) {
	t.Helper()
	dir := t.TempDir()
	calls = filepath.Join(dir, "calls")
	for name, script := range map[string]string{
		"sacct": sacct, "scontrol": "echo NodeName=n1 CPUTot=4", "sacctmgr": "echo denied >&2; exit 1",
	} {
		text := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>%s\n%s\n", name, calls, script)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.Setenv("PATH", dir)
	return calls
}

func TestPagesCoverThePeriodAndShrinkIfRefused(t *testing.T) {
	calls := install(t, `case "$*" in *-05T00:00:00\ *-12T*) echo 'Too wide of a date range in query' >&2; exit 1; esac
`+oneLongJob)
	var done, total int
	paths, err := slurmfetch.Fetch(t.Context(), t.TempDir(), since, until, func(d, all int) { done, total = d, all })
	require.NoError(t, err)
	require.Len(t, paths, 2, "the events are not needed")
	assert.Equal(t, []int{240, 240}, []int{done, total})

	called, err := os.ReadFile(calls)
	require.NoError(t, err)
	for _, page := range [][2]string{{"05T00", "08T12"}, {"08T12", "12T00"}, {"12T00", "15T00"}} {
		assert.Contains(t, string(called), fmt.Sprintf("--starttime=2026-01-%s:00:00 --endtime=2026-01-%s:00:00", page[0], page[1]))
	}
	history, err := slurmlog.Read(paths[:1], slurmlog.Options{})
	require.NoError(t, err)
	require.Len(t, history.Log.Jobs, 1)
	assert.Equal(t, until.Sub(since), history.Log.Jobs[0].Runtime)
}

func TestAFailedPageLeavesNoPartOfAHistory(t *testing.T) {
	install(t, `case "$*" in *starttime=2026-01-12*) echo 'Problem talking to the database' >&2; exit 1; esac
`+oneLongJob)
	dir := t.TempDir()
	_, err := slurmfetch.Fetch(t.Context(), dir, since, until, nil)
	require.ErrorContains(t, err, "slurmdbd is down")
	assert.NoFileExists(t, filepath.Join(dir, "sacct.txt"))
}

func TestFetchingNeedsSlurmsCommandsAndStopsWhenAsked(t *testing.T) {
	install(t, oneLongJob)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := slurmfetch.Fetch(ctx, t.TempDir(), since, until, func(int, int) { cancel() })
	require.ErrorIs(t, err, context.Canceled)

	t.Setenv("PATH", t.TempDir())
	_, err = slurmfetch.Fetch(t.Context(), t.TempDir(), since, until, nil)
	require.ErrorContains(t, err, "cannot run sacct")
}
