// Package dispatch holds the built-in ways to carry an action to the outside.
package dispatch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// The pause before an unanswered call is repeated doubles from the first to the longest.
	firstPause   = 250 * time.Millisecond
	longestPause = 8 * time.Second
	// maxDrained is how much of an answer is read for the sake of keeping its connection.
	maxDrained = 64 << 10
)

// Webhook posts each action to one address.
//
// The address may hold a secret in its user, path or query, so no error or log line shows those.
// Nor do they show the answer's text, which often repeats the path.
type Webhook struct {
	address string
	client  *http.Client
	logger  zerolog.Logger
}

// NewWebhook returns a webhook that waits up to timeout for each answer.
func NewWebhook(address string, timeout time.Duration, logger zerolog.Logger) *Webhook {
	return &Webhook{address: address, logger: logger, client: &http.Client{
		Timeout: timeout,
		// A redirect would send the action somewhere that the config does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type payload struct {
	ID      knowledge.ID   `json:"id"`
	Action  string         `json:"action"`
	Subject string         `json:"subject"`
	With    knowledge.Data `json:"with"`
}

// Dispatch succeeds on a 2xx answer and fails on any other. No answer is neither, so the call is
// repeated under the same id until the context ends.
func (w *Webhook) Dispatch(ctx context.Context, action *knowledge.Action) error {
	body, err := json.Marshal(payload{action.ID, action.Name, action.Subject, action.With})
	if err != nil {
		return err
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		status, err := w.post(ctx, action.ID, body)
		switch {
		case err == nil && status/100 == 2:
			return nil
		case err == nil:
			return fmt.Errorf("the webhook answered %d %s", status, http.StatusText(status))
		case ctx.Err() != nil:
			return ctx.Err()
		}
		w.logger.Warn().Err(err).Str("id", string(action.ID)).Stringer("again_in", pause).Msg("no answer from the webhook")
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *Webhook) post(ctx context.Context, id knowledge.ID, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address, bytes.NewReader(body))
	if err != nil {
		return 0, withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", string(id))
	request.Header.Set("User-Agent", "mapek")
	response, err := w.client.Do(request)
	if err != nil {
		return 0, withoutAddress(err)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained)
	return response.StatusCode, nil
}

func withoutAddress(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
