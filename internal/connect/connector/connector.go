// Package connector says what the loop needs of a cluster's scheduler or hypervisors, and of the devices that
// measure and switch its hosts. Each package below it speaks to one kind.
//
// A connector reports the present and carries out single actions. It decides nothing, and keeps
// nothing that a restart could lose: what the loop has done to a node is marked on the node.
package connector

import (
	"context"
	"errors"
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Connector is what all kinds share. Its methods may be called at the same time, and
// in any order: `mapek doctor` only examines, and `mapek wake-all` surveys and dispatches once.
type Connector interface {
	// Dispatch carries out an action, which may come again. It ends with the context, and not before
	// the effect has been read back, where the other side can show it.
	loop.Dispatcher
	// Examine tests the connection, and the right to each action, and changes nothing.
	// The hosts are those that it is known to serve.
	Examine(ctx context.Context, hosts, actions []string) []Finding
}

// Finding is the outcome of one test.
type Finding struct {
	// Check says what was tested, as in "list the nodes".
	Check string `json:"check"`
	// Detail is what was seen, as in "20 nodes", or what went wrong.
	Detail string `json:"detail,omitempty"`
	// Fix says what to do about it. It is empty if all is well.
	Fix string `json:"fix,omitempty"`
	// Minor says that the loop can work without the fix.
	Minor bool `json:"minor,omitempty"`
	// Hazard says that the fault lies in how the cluster is set up, and not in the connection to it.
	Hazard bool `json:"-"`
}

// MustFix reports whether the loop cannot work until the fix is made.
func (f Finding) MustFix() bool { return f.Fix != "" && !f.Minor }

// StopsSurvey reports whether a survey would be in vain until the fix is made.
func (f Finding) StopsSurvey() bool { return f.MustFix() && !f.Hazard }

// Outcome returns a finding that passes with a detail, unless there is an error.
func Outcome(check, detail string, err error, fix string) Finding {
	if err != nil {
		return Finding{Check: check, Detail: err.Error(), Fix: fix}
	}
	return Finding{Check: check, Detail: detail}
}

// Refuse returns a failure that another attempt would meet again.
func Refuse(format string, args ...any) error { return Permanent(fmt.Errorf(format, args...)) }

// Permanent makes a failure match [loop.ErrPermanent], and keeps its words.
func Permanent(err error) error { return refusal{err} }

// refusal hides its cause, lest a later look that was never sent pass for the action itself.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == loop.ErrPermanent }

// ErrUnsent matches a failure that came before anything was sent to the device.
var ErrUnsent = errors.New("nothing was sent")

// Unsent makes a failure match [ErrUnsent], and keeps its words.
func Unsent(err error) error { return unsentError{err} }

type unsentError struct{ error }

func (unsentError) Is(target error) bool { return target == ErrUnsent }
func (e unsentError) Unwrap() error      { return e.error }

// Unknown refuses an action that a connector does not have.
func Unknown(action *knowledge.Action) error {
	return Refuse("this connector has no action %q", action.Name)
}
