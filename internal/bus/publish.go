package bus

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mapek-project/mapek/knowledge"
)

// publishedKey holds the position of the last decision that a cluster is known to have been sent.
const publishedKey = "published"

// cloudEvent is a decision in the JSON format of CloudEvents 1.0.
type cloudEvent struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject,omitempty"`
	Time        time.Time `json:"time"`
	// Position is text, since the integers of CloudEvents have only 32 bits.
	Position    string             `json:"position"`
	ContentType string             `json:"datacontenttype"`
	Data        knowledge.Decision `json:"data"`
}

// Publish sends out the decision of a record. It skips one that is too large for the server.
func (p *Public) Publish(record knowledge.Record) error {
	decision, _ := record.Decision()
	position := strconv.FormatUint(record.Position, 10)
	// A plan or an action keeps its id through all its states, and each of those is an event.
	id := string(decision.ID) + "-" + position
	body, err := json.Marshal(cloudEvent{
		SpecVersion: "1.0", ID: id, Source: "mapek/" + p.log.cell, Type: "mapek.decision", Subject: decision.Subject,
		Time: decision.Time, Position: position, ContentType: "application/json", Data: decision,
	})
	if err != nil {
		return err
	}
	err = p.conn.PublishMsg(&nats.Msg{
		Subject: p.subjects.decisions + string(decision.Kind) + "." + subjectToken(decision.Name),
		Header:  nats.Header{"Content-Type": {"application/cloudevents+json"}, nats.MsgIdHdr: {id}},
		Data:    body,
	})
	if errors.Is(err, nats.ErrMaxPayload) {
		p.logger.Warn().Str("id", string(decision.ID)).Msg("a decision is too large to publish")
		return nil
	}
	return err
}

// MarkPublished notes, for the next holder of the lease, that the decisions up to a position have
// been sent.
func (p *Public) MarkPublished(ctx context.Context, position uint64) error {
	if !p.log.Shared() {
		return nil
	}
	return p.log.writeShared(ctx, publishedKey, strconv.AppendUint(nil, position, 10))
}

// Published returns the position of the last [Public.MarkPublished], if there has been one. An
// embedded log keeps none, since its clients do not outlast its process.
func (p *Public) Published(ctx context.Context) (position uint64, known bool, err error) {
	if !p.log.Shared() {
		return 0, false, nil
	}
	value, _, err := p.log.readShared(ctx, publishedKey)
	position, parseErr := strconv.ParseUint(string(value), 10, 64)
	return position, parseErr == nil, err
}

// Reconnections counts those of the connection. What was published just before one may be lost.
func (p *Public) Reconnections() uint64 { return p.conn.Stats().Reconnects }
