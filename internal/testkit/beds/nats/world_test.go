//go:build bed

package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sendEvery is the time between two events. They go to the loops in turn.
const sendEvery = 200 * time.Millisecond

// world sends the loops numbered events, none of them twice, and is the webhook that gets their actions.
type world struct {
	t       *testing.T
	loops   []*machine
	webhook string
	// stopSending returns once every event has been answered.
	stopSending func()

	mu     sync.Mutex
	events map[string]*event
	calls  []call
}

type event struct {
	to       *machine
	sent     time.Time
	accepted bool
}

// term is one unbroken time for which a loop held the lease.
type term struct {
	loop   string
	number int
}

// call is an action as the webhook got it.
type call struct {
	subject, key string
	term         term
	at           time.Time
	// eventSent is when the event that led to it was sent.
	eventSent time.Time
}

func newWorld(t *testing.T, loops []*machine) *world {
	t.Helper()
	w := &world{t: t, loops: loops, events: map[string]*event{}}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", switchAddress+":0")
	require.NoError(t, err)
	hook := &httptest.Server{Listener: listener, Config: &http.Server{Handler: w, ReadHeaderTimeout: time.Minute}}
	hook.Start()
	t.Cleanup(func() {
		hook.CloseClientConnections()
		hook.Close()
	})
	w.webhook = hook.URL
	return w
}

func (w *world) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var action struct{ Subject string }
	if json.NewDecoder(request.Body).Decode(&action) != nil {
		return // its sender was killed
	}
	address, _, _ := net.SplitHostPort(request.RemoteAddr)
	sender := w.loops[slices.IndexFunc(w.loops, func(loop *machine) bool { return loop.address == address })]
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call{
		subject:   action.Subject,
		key:       request.Header.Get("Idempotency-Key"),
		term:      term{sender.name, sender.count(tookLease)},
		at:        time.Now(),
		eventSent: w.events[action.Subject].sent,
	})
}

func (w *world) startSending() {
	ctx, cancel := context.WithCancel(w.t.Context())
	var senders sync.WaitGroup
	senders.Go(func() {
		for number := 0; ctx.Err() == nil; number++ {
			senders.Go(func() { w.send(fmt.Sprint("hot", number), w.loops[number%len(w.loops)]) })
			time.Sleep(sendEvery)
		}
	})
	w.stopSending = func() {
		cancel()
		senders.Wait()
	}
	w.t.Cleanup(w.stopSending)
}

func (w *world) send(subject string, to *machine) {
	sent := &event{to: to, sent: time.Now()}
	w.mu.Lock()
	w.events[subject] = sent
	w.mu.Unlock()

	body := strings.NewReader(fmt.Sprintf(`{"type":"heat","subject":%q,"data":{"value":99}}`, subject))
	request, _ := http.NewRequestWithContext(w.t.Context(), http.MethodPost, "http://"+to.address+":8080/v1/events", body)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return // the loop is down, and may have stored the event or not
	}
	said, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	assert.Contains(w.t, []int{http.StatusAccepted, http.StatusServiceUnavailable}, response.StatusCode, "%s", said)

	w.mu.Lock()
	defer w.mu.Unlock()
	sent.accepted = response.StatusCode == http.StatusAccepted
}

// firstAction returns when the first action came for an event that was sent to one of the loops
// after a time. It returns the zero time if none has come yet.
func (w *world) firstAction(after time.Time, loops ...*machine) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, call := range w.calls {
		if call.eventSent.After(after) && slices.Contains(loops, w.events[call.subject].to) {
			return call.at
		}
	}
	return time.Time{}
}

// longestSilence returns the longest time without an action, from a time until now.
func (w *world) longestSilence(from time.Time) (longest time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, call := range w.calls {
		if call.at.After(from) {
			longest = max(longest, call.at.Sub(from))
			from = call.at
		}
	}
	return max(longest, time.Since(from))
}

// holder returns the loop that acted last.
func (w *world) holder() *machine {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := w.calls[len(w.calls)-1].term.loop
	return w.loops[slices.IndexFunc(w.loops, func(loop *machine) bool { return loop.name == name })]
}

// seen returns the subjects of the accepted events, and the calls in order.
func (w *world) seen() (accepted []string, calls []call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for subject, event := range w.events {
		if event.accepted {
			accepted = append(accepted, subject)
		}
	}
	return accepted, slices.Clone(w.calls)
}

// checkTerms fails if a loop has acted in a term after a later term had begun to act. No lease can
// stop a call that was on its way when its sender froze. So a frozen term may make late calls, but
// only for events that were sent before it froze. They are counted.
func checkTerms(calls []call, frozen map[term]time.Time) (terms, late int, err error) {
	var begun []term
	for _, call := range calls {
		if !slices.Contains(begun, call.term) {
			begun = append(begun, call.term)
		}
		latest := begun[len(begun)-1]
		switch {
		case call.term == latest:
		case call.eventSent.Before(frozen[call.term]):
			late++
		default:
			err = errors.Join(err, fmt.Errorf("%s: sent by %v after %v had acted", call.subject, call.term, latest))
		}
	}
	return len(begun), late, err
}

func TestTheCheckOfTermsFindsTwoLeaders(t *testing.T) {
	first, second, now := term{"loop1", 1}, term{"loop2", 1}, time.Now()
	calls := []call{{term: first}, {term: second}, {term: first, eventSent: now}}
	_, _, err := checkTerms(calls, nil)
	require.Error(t, err)
	_, _, err = checkTerms(calls, map[term]time.Time{first: now.Add(-time.Second)})
	require.Error(t, err, "it froze before the event was sent")
	_, late, err := checkTerms(calls, map[term]time.Time{first: now.Add(time.Second)})
	require.NoError(t, err)
	require.Equal(t, 1, late)
}
