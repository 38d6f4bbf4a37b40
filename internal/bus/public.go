package bus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// askAgainPause is the time between two tries to find someone who answers a question.
const askAgainPause = 250 * time.Millisecond

// ErrNobody says that no process has subscribed to a question.
var ErrNobody = errors.New("nobody listens")

// Public is the loop's connection for what other programs see: decisions, events and questions, in
// plain JSON. It is apart from the log's, so that no client can hold that up.
type Public struct {
	log      *Log
	conn     *connection
	subjects subjects
	logger   zerolog.Logger
}

// OpenPublic returns nil for an embedded server that no client can reach. Closing the log closes it.
func (l *Log) OpenPublic() (_ *Public, err error) {
	// A missing permission is reported for each message.
	logger := l.logger.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
	p := &Public{log: l, subjects: subjectsOf(l.cell), logger: logger}
	options := []nats.Option{warnOfErrors(logger), nats.CustomInboxPrefix(p.subjects.answers)}
	switch {
	case l.embedded == nil:
		// The log's link reports the outages that they share.
		options = append(options, nats.DisconnectErrHandler(nil), nats.ReconnectHandler(nil))
		options = append(options, nats.RetryOnFailedConnect(true), startingAt(l.conn.ConnectedUrl()))
		p.conn, err = l.dial(l.cluster.URL, options...)
	case l.embedded.gate != nil:
		p.conn, err = l.embedded.connect(append(options, nats.Token(l.embedded.gate.publicToken))...)
	default:
		return nil, nil
	}
	l.public.Store(p.conn)
	return p, err
}

// Address returns where clients reach the embedded server, or nil.
func (l *Log) Address() net.Addr {
	if l.embedded == nil || l.embedded.gate == nil {
		return nil
	}
	return l.embedded.server.Addr()
}

// Flush returns once the server has all that was sent, subscriptions included.
func (p *Public) Flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.log.timeout)
	defer cancel()
	return p.conn.FlushWithContext(ctx)
}

// QuestionSubject returns the subject on which a goal's questions are asked.
func (p *Public) QuestionSubject(goal string) string {
	return p.subjects.questions + subjectToken(goal)
}

// Ask sends a question, and returns the first reply. It keeps trying while nobody listens, as after
// a restart, and fails with [ErrNobody] if that is still so when the context ends.
func (p *Public) Ask(ctx context.Context, goal string, question []byte) ([]byte, error) {
	var earlier error
	for {
		reply, err := p.conn.RequestWithContext(ctx, p.QuestionSubject(goal), question)
		switch {
		case err == nil && reply.Header.Get("Nats-Service-Error") != "":
			return nil, fmt.Errorf("it failed: %.200s", reply.Header.Get("Nats-Service-Error"))
		case err == nil:
			return reply.Data, nil
		case errors.Is(err, nats.ErrNoResponders):
			earlier = ErrNobody
		case ctx.Err() == nil && p.log.passing(err):
			earlier = ErrUnavailable
		default:
			return nil, err
		}
		// A try that the deadline cut short would hide why the others failed.
		deadline, bounded := ctx.Deadline()
		if bounded && time.Until(deadline) < 2*askAgainPause {
			<-ctx.Done()
		}
		if ctx.Err() != nil || sleep.For(ctx, askAgainPause) != nil {
			return nil, earlier
		}
	}
}
