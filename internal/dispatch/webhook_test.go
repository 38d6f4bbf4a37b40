package dispatch_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/dispatch"
	"github.com/mapek-project/mapek/knowledge"
)

var notify = &knowledge.Action{Header: knowledge.Header{ID: "k1", Name: "notify", Subject: "a.b *>; $(x)"}}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/hook/s3cret?key=s3cret"
}

func TestAnUnansweredCallIsRepeatedUnderItsID(t *testing.T) {
	var calls atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, http.MethodPost, r.Method)
		assert.Equal(t, "k1", r.Header.Get("Idempotency-Key"))
		assert.JSONEq(t, `{"id":"k1","action":"notify","subject":"a.b *>; $(x)","with":{}}`, string(body))
		if calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	var logged bytes.Buffer
	require.NoError(t, dispatch.NewWebhook(address, time.Minute, zerolog.New(&logged)).Dispatch(t.Context(), notify))
	assert.EqualValues(t, 2, calls.Load())
	assert.Contains(t, logged.String(), "no answer")
	assert.NotContains(t, logged.String(), "s3cret")
}

func TestAnyOtherAnswerFailsAtOnce(t *testing.T) {
	for status, want := range map[int]string{307: "307 Temporary Redirect", 404: "404 Not Found", 500: "500 Internal Server Error"} {
		var calls atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, r.URL.String(), status)
		})
		err := dispatch.NewWebhook(address, time.Minute, zerolog.Nop()).Dispatch(t.Context(), notify)
		require.EqualError(t, err, "the webhook answered "+want)
		assert.EqualValues(t, 1, calls.Load())
	}
}

func TestASilentWebhookIsTriedUntilTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int32
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		if calls.Add(1) == 2 {
			cancel()
		}
		<-r.Context().Done()
	})
	err := dispatch.NewWebhook(address, 100*time.Millisecond, zerolog.Nop()).Dispatch(ctx, notify)
	require.ErrorIs(t, err, context.Canceled)
}
