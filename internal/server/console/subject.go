package console

import (
	"context"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
)

// Inquiry is what the loop has made of one subject.
type Inquiry struct {
	// Host is nil unless the subject is a host, and the question is about the present.
	Host  *HostAnswer      `json:"host,omitempty"`
	Rules []explain.Answer `json:"rules"`
	// Orders are the last few that named the subject, oldest first.
	Orders []knowledge.Decision `json:"orders,omitempty"`
	Coverage
	// Caveat is as in an [Account].
	Caveat string `json:"caveat,omitempty"`
}

func (i *Inquiry) noteOrder(entry knowledge.Decision, subject string) {
	if entry.Kind != knowledge.KindOrder || !entry.Concerns(subject) {
		return
	}
	i.Orders = append(i.Orders, entry)
	if len(i.Orders) > maxListed {
		i.Orders = i.Orders[1:]
	}
}

// Subject explains what each rule has made of a subject.
func (c *Console) Subject(ctx context.Context, question explain.Question) (*Inquiry, error) {
	inquiry := &Inquiry{}
	var past hostPast
	var logged switchBook
	var err error
	inquiry.Caveat, err = c.consult(ctx, func(log *keptLog) (err error) {
		inquiry.Orders = nil
		past = hostPast{name: question.Subject, rules: log.rules}
		inquiry.Rules, inquiry.Coverage, err = log.subject(question, func(record knowledge.Record) {
			entry, _ := record.Entry()
			past.hear(entry)
			logged.hear(record)
			inquiry.noteOrder(entry, question.Subject)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	past.switched = c.switches.last(past.name, logged.last(past.name))
	c.live.Inspect(func(view *knowledge.View) {
		if host := view.Host(question.Subject); host != nil && question.At.IsZero() {
			inquiry.Host = past.answer(view, host, c.now())
		}
	})
	return inquiry, nil
}
