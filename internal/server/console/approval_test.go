package console

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func succeed(*knowledge.Action) error { return nil }

// awaitPlan has a plan to switch h1 off await approval.
func (r rig) awaitPlan() knowledge.ID {
	r.send(host("h1", knowledge.HostOn), press("h1", "off"))
	return r.await(func(s *Status) bool { return len(s.Awaiting) == 1 }).Awaiting[0].ID
}

func TestOfManyAnswersAtOnceOneCountsAndTheRestAreToldWhose(t *testing.T) {
	r := start(t, knowledge.ModeApprove, succeed, loop.LiveOptions{})
	plan := r.awaitPlan()
	refusals := make([]error, 16)
	var people sync.WaitGroup
	for i := range refusals {
		order := []knowledge.Order{knowledge.OrderApprove, knowledge.OrderReject}[i%2]
		answer := knowledge.Command{Order: order, Plan: plan, By: fmt.Sprint("user", i)}
		people.Go(func() { _, refusals[i] = r.Order(t.Context(), OrderRequest{Command: answer}) })
	}
	people.Wait()

	orders, err := r.Recent(t.Context(), Filter{Shelves: []Shelf{Orders}, Most: len(refusals)})
	require.NoError(t, err)
	require.Len(t, orders.Rows, 1)
	first := orders.Rows[0].Command.By
	for i, refusal := range refusals {
		if fmt.Sprint("user", i) == first {
			require.NoError(t, refusal)
		} else {
			require.ErrorContains(t, refusal, "ed by "+first+" at ")
		}
	}
}

func TestWhoAnsweredIsKnownAfterARestartAndOnceTheLogIsTrimmed(t *testing.T) {
	options := loop.LiveOptions{DataDir: t.TempDir(), Retention: loop.Retention{LogBytes: 128 << 10}}
	r := start(t, knowledge.ModeApprove, succeed, options)
	plan := r.awaitPlan()
	for _, command := range []knowledge.Command{
		{Order: knowledge.OrderReject, Plan: plan, By: "ana", Reason: "release tonight"},
		{Order: knowledge.OrderHold, Hosts: []string{"h1"}, By: "bo", For: 7200},
	} {
		_, err := r.Order(t.Context(), OrderRequest{Command: command})
		require.NoError(t, err)
	}
	for deadline := time.Now().Add(time.Minute); r.logHoldsAnOrder(); {
		require.True(t, time.Now().Before(deadline), "the log was never trimmed")
		var ballast strings.Builder
		for range 2000 {
			ballast.WriteString(rand.Text())
		}
		r.send(press("h2", ballast.String()))
	}
	require.NoError(t, r.live.Close())

	r = start(t, knowledge.ModeApprove, succeed, options)
	order := knowledge.Command{Order: knowledge.OrderApprove, Plan: plan[:8]}
	_, err := r.Order(t.Context(), OrderRequest{Command: order})
	require.ErrorIs(t, err, ErrNotFound)
	assert.Regexp(t, `no longer awaits approval: it was rejected by ana at \S+Z: release tonight$`, err.Error())

	inquiry, err := r.Subject(t.Context(), explain.Question{Subject: "h1"})
	require.NoError(t, err)
	require.Len(t, inquiry.Orders, 1)
	assert.Contains(t, text(t, inquiry), "hold h1 for 2h by bo")

	found, err := r.Recent(t.Context(), Filter{Shelves: Shelves(), Words: []string{"ANA", "reject", "given"}, Most: 2})
	require.NoError(t, err)
	require.Len(t, found.Rows, 1)
	account, err := r.Decision(t.Context(), string(found.Rows[0].ID))
	require.NoError(t, err)
	assert.Contains(t, text(t, account), "order reject: given at ")
	assert.Contains(t, text(t, account), "plan down of h1: rejected at ")
}

func (r rig) logHoldsAnOrder() bool {
	for record, err := range r.live.Records(r.t.Context(), 0) {
		if err != nil || record.OrderID() != "" { // a read fails if the log is trimmed meanwhile
			return true
		}
	}
	return false
}
