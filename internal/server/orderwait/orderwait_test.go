package orderwait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

var given = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// look is one answer of the loop. A nil one is none.
type look []console.OrderProgress

func drain(state knowledge.State, since time.Time) console.OrderProgress {
	order := knowledge.HostOrder{Host: "n1", Order: knowledge.OrderDrain, State: state, Since: since}
	if !order.UnderWay() && state != knowledge.Stands {
		order.Ended = given
	}
	return console.OrderProgress{HostOrder: order, HostState: knowledge.HostOn, Cordoned: true}
}

// follow waits for an order for n1, through some looks of which the last is repeated.
func follow(t *testing.T, order knowledge.Order, looks ...look) (told, shortfalls []string, err error) {
	synctest.Test(t, func(t *testing.T) {
		receipt := &console.Receipt{Command: knowledge.Command{Order: order, Hosts: []string{"n1"}}, Time: given}
		waiter := Waiter{Tell: func(line string) { told = append(told, line) }}
		waiter.Look = func(context.Context) ([]console.OrderProgress, error) {
			next := looks[0]
			if len(looks) > 1 {
				looks = looks[1:]
			}
			if next == nil {
				return nil, client.ErrDown
			}
			return next, nil
		}
		err = waiter.Wait(t.Context(), receipt)
		shortfalls = Shortfalls(receipt)
	})
	return told, shortfalls, err
}

func TestAWaitOutlastsARestartAndTellsEachChangeOnce(t *testing.T) {
	started := look{drain(knowledge.Started, given)}
	told, shortfalls, err := follow(t, knowledge.OrderDrain,
		look{}, started, started, nil, nil, started, look{drain(knowledge.Stands, given)})
	require.NoError(t, err)
	assert.Equal(t, []string{"drain n1: started", "the loop does not answer; waiting for it to come back"}, told)
	assert.Empty(t, shortfalls)
}

func TestAWaitEndsAtOnceWhenItsHostIsRemoved(t *testing.T) {
	neverSeen := look{drain(knowledge.Stands, given)}
	_, shortfalls, err := follow(t, knowledge.OrderDrain, look{drain(knowledge.Started, given)}, look{}, neverSeen)
	require.NoError(t, err)
	assert.Equal(t, []string{"the loop shows no such order for n1, as when a host is removed"}, shortfalls)
}

func TestOnlyTheEffectOfThisOrderCountsAsSuccess(t *testing.T) {
	earlier := given.Add(-time.Hour)
	reopened := drain(knowledge.Released, earlier)
	reopened.Cordoned = false
	for name, c := range map[string]struct {
		order knowledge.Order
		looks []look
		want  []string
	}{
		"an earlier order of its kind": {
			knowledge.OrderDrain, []look{{drain(knowledge.Stands, earlier)}},
			[]string{"the loop shows no such order for n1, as when a host is removed"},
		},
		"released by someone else": {
			knowledge.OrderDrain, []look{{drain(knowledge.Released, given)}}, []string{"drain n1: released"},
		},
		"a cordon that stays": {
			knowledge.OrderRelease, []look{{drain(knowledge.Stands, earlier)}, {drain(knowledge.Released, earlier)}},
			[]string{"n1 is released, but still cordoned; `mapek status` says why"},
		},
		"a cordon that is lifted": {
			knowledge.OrderRelease, []look{{drain(knowledge.Released, earlier)}, {reopened}}, nil,
		},
	} {
		_, shortfalls, err := follow(t, c.order, c.looks...)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, shortfalls, name)
	}
	_, _, err := follow(t, knowledge.OrderDrain, nil)
	require.ErrorIs(t, err, client.ErrDown)
}
