package main

import (
	"encoding/json"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/console"
)

func (r *room) savings(args string) (report savings.Report) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.mapek(0, "savings --json "+args)), &report))
	return report
}

func TestSavingsOfARunningAStoppedACrashedAndARestoredLoop(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act")
	assert.Contains(t, r.mapek(2, "savings --data data"), "no loop has started")
	config := r.read("site.yaml")
	r.write("site.yaml", config+"savings: {zone: Paris}\n")
	assert.Contains(t, r.mapek(1, "check site.yaml"), `site.yaml:4:17: no time zone "Paris"`)
	r.write("site.yaml", config+"savings: {zone: Asia/Kolkata, group_by: room}\n")
	r.start().send(hostEvents("n1", 8, 100, 0, protectedLabel), hostEvents("n2", 8, 100, 0, `"room":"cellar"`))
	status := r.await(func(s *console.Status) bool { return s.Saved.KWh > 0 })

	running := r.savings("--data data --by group")
	assert.Equal(t, "Asia/Kolkata", running.Zone)
	assert.Equal(t, "cellar", running.Rows[0].Name)
	assert.Greater(t, running.Total.KWh, status.Saved.KWh)
	assert.Contains(t, r.mapek(0, "status --data data"), "modelled: meters confirm none of it")
	assert.Zero(t, r.savings("--data data --since 2020-01-01 --until 2020-02-01").Total)
	assert.Contains(t, r.mapek(0, "savings --data data --by month --csv --report saved.html"), "month,kwh,")
	assert.Contains(t, r.read("saved.html"), "kWh saved")
	for args, says := range map[string]string{
		"--by week": "use day, month or group", "--since 1h --until 2h": "before until", "--csv --json": "not both",
		"--report data/token.read": "would overwrite",
	} {
		assert.Contains(t, r.mapek(2, "savings --data data "+args), says)
	}

	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	stopped := r.savings("--data data")
	assert.Equal(t, "Asia/Kolkata", stopped.Zone)
	assert.GreaterOrEqual(t, stopped.Total.KWh, running.Total.KWh)
	assert.Contains(t, stopped.Notes[0], "does not answer")
	r.mapek(0, "backup copy --data data")
	r.mapek(0, "restore copy --data restored")
	assert.Equal(t, stopped.Total, r.savings("--data restored").Total)

	r.start().await(func(s *console.Status) bool { return s.Saved.KWh > stopped.Total.KWh })
	require.Error(t, r.loop.stop(syscall.SIGKILL))
	assert.GreaterOrEqual(t, r.savings("--data data").Total.KWh, stopped.Total.KWh)
	r.start().await(hostsOff(1))
	again := r.savings("--data data")
	assert.LessOrEqual(t, again.Total.HostHours, again.Until.Sub(again.Since).Hours(), "one host has slept")
	assert.InEpsilon(t, 0.1*again.Total.HostHours, again.Total.KWh, 1e-6)
}
