package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

func init() {
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", func(body io.Reader, _ http.Header, _ *openapi3.SchemaRef, _ openapi3filter.EncodingFn) (any, error) {
		items := []any{}
		for lines := json.NewDecoder(body); lines.More(); {
			items = append(items, nil)
			if err := lines.Decode(&items[len(items)-1]); err != nil {
				return nil, err
			}
		}
		return items, nil
	})
}

// described is a server whose every answer must fit the description that it serves.
type described struct {
	*Server
	t        *testing.T
	document *openapi3.T
}

// describedCluster has three idle hosts, and plans to switch them off that await approval.
func describedCluster(t *testing.T) described {
	t.Helper()
	d := described{Server: starting(t), t: t}
	live, err := loop.Start(t.Context(), loop.LiveOptions{
		Options: loop.Options{Rules: rules.Energy(), OnRecord: func(record knowledge.Record) error {
			d.console.Hear(record)
			return nil
		}},
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "bmc", Actions: []string{"*"}, Mode: knowledge.ModeApprove}}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, live.Close()) })
	d.console.Attach(live)
	d.Attach(live)

	d.document, err = openapi3.NewLoader().LoadFromData(ask(t, d.Server, "GET /v1/openapi.json", "").Body.Bytes())
	require.NoError(t, err)
	require.NoError(t, d.document.Validate(t.Context()))
	for _, schema := range d.document.Components.Schemas {
		closeUp(schema)
	}
	events := bytes.NewBufferString(`{"type":"undeclared","subject":"x"}`)
	for i := range 3 {
		fmt.Fprintf(events, `
{"type":"mapek.host","subject":"h%[1]d","data":{"state":"on","hardware":{"cores":8,"core_mips":1000,"frequencies":[{"speed":1,"watts":[100,200]}]}}}
{"type":"mapek.load","subject":"h%[1]d","data":{"percent":0,"watts":110}}`, i)
	}
	d.expect(http.StatusAccepted, "POST /v1/events", events.String(), ndjson)
	require.Eventually(t, func() bool { return len(d.console.Status().Awaiting) > 1 }, time.Minute, 10*time.Millisecond)
	return d
}

// closeUp forbids the fields that a schema does not name. The description itself leaves room for new ones.
func closeUp(schema *openapi3.SchemaRef) {
	if schema == nil {
		return
	}
	if more := &schema.Value.AdditionalProperties; more.Has == nil && more.Schema == nil && len(schema.Value.Properties) > 0 {
		more.Has = new(false)
	}
	closeUp(schema.Value.Items)
	for _, property := range schema.Value.Properties {
		closeUp(property)
	}
}

func (d described) expect(status int, line, body string, headers ...string) *httptest.ResponseRecorder {
	d.t.Helper()
	response := ask(d.t, d.Server, line, body, headers...)
	require.Equal(d.t, status, response.Code, "%s: %s", line, response.Body)
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(d.t.Context(), method, path, nil)
	route := &routers.Route{Spec: d.document, Operation: d.document.Paths.Value(request.URL.Path).GetOperation(method)}
	require.NoError(d.t, openapi3filter.ValidateResponse(d.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 status, Header: response.Header(), Body: io.NopCloser(bytes.NewReader(response.Body.Bytes())),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}), line)
	return response
}

func TestEveryRouteIsDescribedAndAsksForItsRight(t *testing.T) {
	d := describedCluster(t)
	var served, listed []string
	for _, route := range d.routes() {
		served = append(served, strings.TrimSuffix(route.pattern, "{$}"))
	}
	for path, item := range d.document.Paths.Map() {
		for method, operation := range item.Operations() {
			line := method + " " + path
			listed = append(listed, line)
			right, _ := operation.Extensions["x-right"].(string)
			if right == "" {
				assert.NotContains(t, path, "/v1/", "all of /v1 needs a token")
				status := http.StatusOK
				if strings.Contains(path, "{file}") {
					status = http.StatusNotFound
				}
				d.expect(status, line, "", "Authorization: ")
				continue
			}
			d.expect(http.StatusUnauthorized, line, "", "Authorization: ")
			for _, token := range []string{"send", "read", "operate"} {
				if header := "Authorization: Bearer " + token; token == right || token == "operate" && right == "read" {
					assert.NotContains(t, []int{401, 403}, ask(t, d.Server, line, "", header).Code, "%s with %s", line, token)
				} else {
					d.expect(http.StatusForbidden, line, "", header)
				}
			}
		}
	}
	assert.ElementsMatch(t, served, listed)
}

func TestAnswersFitTheDescription(t *testing.T) {
	d := describedCluster(t)
	var status console.Status
	require.NoError(t, json.Unmarshal(d.expect(200, "GET /v1/status", "").Body.Bytes(), &status))
	assert.Contains(t, d.expect(200, "GET /v1/cluster", "").Body.String(), `"version":1`)
	first, second := string(status.Awaiting[0].ID), string(status.Awaiting[1].ID)
	for _, c := range []struct {
		status     int
		body, says string
	}{
		{200, `{"order":"approve","plan":"` + strings.ToUpper(first[:8]) + `","by":"ops"}`, first},
		{409, `{"order":"reject","plan":"` + first + `"}`, "under way: it was approved by ops at "},
		{200, `{"order":"pause","reason":"storm"}`, "storm"},
		{200, `{"order":"reject","plan":"` + second + `"}`, second},
		{404, `{"order":"approve","plan":"` + second + `"}`, "no longer awaits approval: it was rejected at "},
		{400, `{"order":"approve"}`, "need a plan"},
		{400, `{"order":"pause","plan":"x"}`, "no other order"},
		{400, `{"order":"stop"}`, "no order"},
		{400, `{"order":"pause","why":""}`, "unknown field"},
		{400, `{"order":"pause"}{"order":"resume"}`, "one at a time"},
		{400, `{"order":"pause","by":"` + strings.Repeat("x", 1001) + `"}`, "at most"},
		{413, strings.Repeat(" ", maxCommand+1), "too large"},
		{200, `{"order":"wake_all"}`, `"waking":["` + status.Awaiting[0].Subject + `"]`},
	} {
		assert.Contains(t, d.expect(c.status, "POST /v1/commands", c.body).Body.String(), c.says)
	}
	for path, says := range map[string]string{
		"status": `"order":"wake_all"`, "decisions": `"state":"rejected"`, "events": `"time":`, "recording": `"kind":"command"`,
		"explain/decision?id=" + first: `"who":"approved by ops"`, "explain/subject?subject=h1": `"host":{"name":"h1"`,
		"page?view=rules": `"name":"sleep"`,
		"explain/subject?subject=h1&at=2001-01-01T00:00:00Z": "no_events",
	} {
		assert.Contains(t, d.expect(200, "GET /v1/"+path, "").Body.String(), says)
	}
	for path, status := range map[string]int{"decision": 400, "decision?id=i": 404, "subject?subject=h1&at=noon": 400, "subject?subject=h1&rule=x": 404} {
		d.expect(status, "GET /v1/explain/"+path, "")
	}
	d.expect(http.StatusBadRequest, "GET /v1/page?period=ever", "")
	for query, says := range map[string]string{
		"": `"by":"day"`, "by=group&format=csv": "group,kwh,", "format=html": "<h1>", "format=text&since=1h": "period ",
	} {
		assert.Contains(t, d.expect(200, "GET /v1/savings?"+query, "").Body.String(), says)
	}
	for _, query := range []string{"by=week", "format=pdf", "zone=Mars", "since=soon"} {
		d.expect(http.StatusBadRequest, "GET /v1/savings?"+query, "")
	}
	require.True(t, d.explanations.TryAcquire(maxExplanations))
	require.True(t, d.recordings.turns.TryAcquire(maxRecordings))
	d.expect(http.StatusTooManyRequests, "GET /v1/recording", "")
	require.NoError(t, d.live.Close())
	d.expect(http.StatusServiceUnavailable, "POST /v1/commands", `{"order":"pause"}`)
}

func TestOrdersForHostsFitTheDescription(t *testing.T) {
	d := describedCluster(t)
	for _, c := range []struct {
		status     int
		body, says string
	}{
		{200, `{"order":"hold","hosts":["h[0-1]"],"for_s":3600,"by":"ana"}`, `"hosts":["h0","h1"]`},
		{200, `{"order":"drain","hosts":["*2"],"dry_run":true}`, `"hosts":["h2"]`},
		{200, `{"order":"pause_shrinking"}`, "pause_shrinking"},
		{409, `{"order":"sleep","hosts":["h2","h1"]}`, "ana"},
		{404, `{"order":"wake","hosts":["h3"]}`, "there is no host"},
		{404, `{"order":"wake","labels":{"rack":"r1"}}`, "no host has the label"},
		{400, `{"order":"wake"}`, "needs hosts or labels"},
		{400, `{"order":"wake","host":"h1"}`, "in the list"},
		{400, `{"order":"wake_all","hosts":["h1"]}`, "take hosts or labels"},
		{400, `{"order":"wake","hosts":["h1"],"for_s":1}`, "only hold"},
		{400, `{"order":"hold","hosts":["h1"],"for_s":-1}`, "ten years"},
		{400, `{"order":"hold","hosts":["h1"],"for_s":1e300}`, "ten years"},
	} {
		assert.Contains(t, d.expect(c.status, "POST /v1/commands", c.body).Body.String(), c.says)
	}
	require.NoError(t, d.live.Settle(t.Context()))
	for _, path := range []string{"status", "orders", "explain/subject?subject=h1", "decisions?kinds=plan,order"} {
		answer := d.expect(200, "GET /v1/"+path, "").Body.String()
		assert.Contains(t, answer, `"order":"hold"`, path)
		assert.NotContains(t, answer, `"order":"drain"`, "a dry run is not logged")
		assert.NotContains(t, answer, `"order":"sleep"`, "nor is a refused order")
	}
	assert.NotContains(t, d.expect(200, "GET /v1/decisions", "").Body.String(), `"kind":"order"`)
	assert.NotContains(t, d.expect(200, "GET /v1/decisions?kinds=order", "").Body.String(), `"kind":"plan"`)
	d.expect(400, "GET /v1/decisions?kinds=orders", "")
	d.expect(400, "GET /v1/orders?since=noon", "")
}

func TestAFullDiskOrALostBusAsksTheSenderToComeBack(t *testing.T) {
	for _, err := range []error{loop.ErrFull, loop.ErrUnavailable} {
		assert.Equal(t, http.StatusServiceUnavailable, statusOf(fmt.Errorf("store: %w", err), http.StatusBadRequest))
	}
}
