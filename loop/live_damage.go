package loop

import (
	"context"
	"errors"

	"github.com/mapek-project/mapek/knowledge"
)

// ownName signs the orders that the loop gives itself.
const ownName = "mapek"

// LogTrouble returns what is wrong with the log of a loop that goes on running: an error that is
// [ErrDamaged], one that is [ErrFull], or nil.
func (l *Live) LogTrouble() error {
	if damage := l.damage.Load(); damage != nil {
		return *damage
	}
	return l.log.Room()
}

// noteDamage returns the error of a reading of the log. If that is damage, it has the loop paused.
func (l *Live) noteDamage(err error) error {
	if errors.Is(err, ErrDamaged) && l.damage.CompareAndSwap(nil, &err) {
		l.askForTrim() // which wakes the goroutine that pauses
	}
	return err
}

// pauseIfDamaged logs a pause, unless there is one. The loop goes on taking events, and can still
// wake all hosts: what it knows is right, since it read the records before they were damaged.
func (l *Live) pauseIfDamaged(ctx context.Context) error {
	damage := l.damage.Load()
	if damage == nil {
		return nil
	}
	var paused bool
	l.Inspect(func(view *knowledge.View) { paused = view.Halted() })
	if paused {
		return nil
	}
	pause := &knowledge.Command{Order: knowledge.OrderPause, By: ownName, Reason: (*damage).Error()}
	return l.intake.retry(ctx, func() error { return l.appendAndCatchUp(ctx, pause) })
}
