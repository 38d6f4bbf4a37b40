package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Move is a live migration that is under way.
type Move struct {
	Task string `json:"task"`
	From string `json:"from"`
	// To is empty if no sensor can tell.
	To string `json:"to,omitempty"`
	// Began is zero unless the loop began it.
	Began time.Time `json:"began,omitzero"`
	// Copied and Remaining are 0 until a sensor reports progress.
	Copied    knowledge.Megabytes `json:"copied_mb,omitempty"`
	Remaining knowledge.Megabytes `json:"remaining_mb,omitempty"`
}

func movesOf(view *knowledge.View) []Move {
	moves := []Move{}
	for task := range view.Tasks() {
		began, own := view.MoveBegan(task.Name)
		if own && task.Target != "" || task.Migration.Active {
			moves = append(moves, Move{
				Task: task.Name, From: task.Host, To: task.Target, Began: began,
				Copied: task.Migration.Copied, Remaining: task.Migration.Remaining,
			})
		}
	}
	return moves
}

func (p page) move(m Move) {
	origin := "begun by someone else"
	if !m.Began.IsZero() {
		origin = "since " + clock(m.Began)
	}
	var progress string
	if total := m.Copied + m.Remaining; total > 0 {
		progress = fmt.Sprintf(": %d %%, %d MB copied and %d MB to go", 100*m.Copied/total, m.Copied, m.Remaining)
	}
	p.line("  %s from %s to %s, %s%s", m.Task, m.From, cmp.Or(m.To, "another host"), origin, progress)
}
