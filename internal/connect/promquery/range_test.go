package promquery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

func clientOf(t *testing.T, url string) *endpoint.Client {
	t.Helper()
	client, err := endpoint.HTTP{URL: secret.Value{Text: url}}.Client()
	require.NoError(t, err)
	return client
}

func TestPagesOfARealPrometheusHoldEachSampleOnce(t *testing.T) {
	t.Parallel()
	const steps = 30_000
	var past promtest.Past
	for _, host := range []string{"a", "b"} {
		past.Add(`n{instance="`+host+`"}`, monday, time.Minute, steps, func(i int) float64 { return float64(i) })
	}
	period := promquery.Range{
		Since: monday.Add(-time.Second),
		Until: monday.Add(steps * time.Minute),
		Step:  time.Minute,
	}
	for _, maxSamples := range []string{"50000000", "3000"} {
		client := clientOf(t, past.Serve(t, "--query.max-samples="+maxSamples))
		path := filepath.Join(t.TempDir(), "n.json")
		count, err := promquery.SaveRange(t.Context(), client, "n", period, path)
		require.NoError(t, err)
		assert.Equal(t, 2*steps, count)

		next, pieces := map[string]int{}, 0
		_, err = promjson.ReadFile(path, func(series promjson.Series) error {
			pieces++
			host := string(series.Labels["instance"])
			for _, point := range series.Points {
				if point.Value != float64(next[host]) || point.At.Time().Sub(monday).Minutes() != point.Value {
					return fmt.Errorf("sample %d of %s is %v", next[host], host, point)
				}
				next[host]++
			}
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"a": steps, "b": steps}, next)
		assert.Greater(t, pieces, 4)

		count, err = promquery.SaveRange(t.Context(), client, "absent_metric", period, path)
		require.NoError(t, err)
		assert.Zero(t, count)
		assert.NoFileExists(t, path)
		_, err = promquery.SaveRange(t.Context(), client, "n +", period, path)
		require.ErrorContains(t, err, "parse error")
	}
}

func TestAPageThatTimesOutIsHalved(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, _ := strconv.Atoi(r.FormValue("start"))
		end, _ := strconv.Atoi(r.FormValue("end"))
		switch {
		case end-start >= 4:
			w.WriteHeader(http.StatusGatewayTimeout)
		case end-start >= 2:
			w.WriteHeader(http.StatusServiceUnavailable)
			fmt.Fprint(w, `{"status":"error","errorType":"timeout","error":"query timed out in expression evaluation"}`)
		default:
			fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":`+
				`[{"metric":{},"values":[[%d,"1"],[%d,"1"]]}]}}`, start, end)
		}
	}))
	t.Cleanup(server.Close)
	period := promquery.Range{Since: monday, Until: monday.Add(8 * time.Second), Step: time.Second}
	count, err := promquery.SaveRange(
		t.Context(),
		clientOf(t, server.URL),
		"n",
		period,
		filepath.Join(t.TempDir(), "n"),
	)
	require.NoError(t, err)
	assert.Equal(t, 8, count)
}

func TestAServerThatIsDownOrSilentIsGivenUp(t *testing.T) {
	t.Parallel()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // until its body is read, a request does not notice that its client has left
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	period := promquery.Range{
		Since:   monday,
		Until:   monday.Add(time.Hour),
		Step:    time.Second,
		Timeout: 200 * time.Millisecond,
	}
	for url, want := range map[string]string{
		silent.URL: "no answer within", "http://me:hunter2@" + testenv.FreeAddress(t): "refused",
	} {
		err := promquery.AskRange(t.Context(), clientOf(t, url), "n", period, func(promquery.Page) error { return nil })
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
