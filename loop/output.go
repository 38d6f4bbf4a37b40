package loop

import (
	"context"
	"slices"
	"sync"

	"github.com/mapek-project/mapek/knowledge"
)

// SetOutput gives the output of the action that a [Dispatcher] is carrying out, for rules to read.
// ctx is the context of that call. Only the fields that the action lists in Reads are logged.
func SetOutput(ctx context.Context, output knowledge.Data) {
	answerIn(ctx).set(knowledge.Result{Output: slices.Clone(output)})
}

// SetOutputError says why a [Dispatcher] has no output to give. The action may succeed all the same,
// and a step that needs its output then fails with this reason.
func SetOutputError(ctx context.Context, err error) {
	answerIn(ctx).set(knowledge.Result{OutputError: err.Error()})
}

// answer holds the output of one call. It travels in the context, so that it reaches the loop
// through any dispatcher that wraps another.
type answer struct {
	mu     sync.Mutex
	result knowledge.Result
}

type answerKey struct{}

// answerIn returns the answer that a loop has put in a context. For any other context it returns one that
// nobody reads.
func answerIn(ctx context.Context) *answer {
	if found, ok := ctx.Value(answerKey{}).(*answer); ok {
		return found
	}
	return new(answer)
}

func (a *answer) set(result knowledge.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result = result
}

// resultOf returns the result of a success, with as much of the output as may be logged.
func (a *answer) resultOf(action *knowledge.Action) *knowledge.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Action = action.ID
	return a.result.Keeping(action.Reads)
}
