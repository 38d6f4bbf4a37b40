package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// behindToken serves a Prometheus only to those who have a token, as a site's proxy does.
func behindToken(t *testing.T, prometheus, token string) string {
	target, err := url.Parse(prometheus)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "refused: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnEstimateIsFetchedFromPrometheus(t *testing.T) {
	const hosts, cpus, minutes = 4, 2, 14 * 60
	var past promtest.Past
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for i := range hosts * cpus {
		series := fmt.Sprintf(`node_cpu_seconds_total{instance="n%d:9100",cpu="%d",mode="idle"}`, i/cpus, i%cpus)
		past.Add(series, monday, time.Minute, minutes, func(minute int) float64 { return 54 * float64(minute) })
	}
	up := past.Serve(t)
	guarded := behindToken(t, up, "right-secret")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/fetch",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			env.Setenv("UP", up)
			env.Setenv("GUARDED", guarded)
			env.Setenv("DOWN", "http://"+testenv.FreeAddress(t))
			return nil
		},
	})
}
