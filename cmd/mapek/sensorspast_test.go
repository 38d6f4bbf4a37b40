package main

import (
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

func TestAPeriodIsFetchedThroughAConfigsSensors(t *testing.T) {
	var past promtest.Past
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	past.Add(`cpu{instance="web:9100"}`, monday, time.Minute, 1440, func(minute int) float64 {
		if minute/60 == 9 {
			return 95
		}
		return 20
	})
	up := past.Serve(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/past",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			env.Setenv("UP", up)
			env.Setenv("DOWN", "http://"+testenv.FreeAddress(t))
			return nil
		},
	})
}
