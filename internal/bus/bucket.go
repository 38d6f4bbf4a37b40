package bus

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// bucketName names the key-value bucket that the processes of a cell share.
func bucketName(cell string) string { return "mapek_" + cell }

// bucketStream names the stream in which NATS keeps a cell's bucket.
func bucketStream(cell string) string { return "KV_" + bucketName(cell) }

func keySubject(cell, key string) string { return "$KV." + bucketName(cell) + "." + key }

// readShared returns a key's value, or nil if it has none. It asks the bucket's leader. The client's
// own Get asks any replica, and one that has been cut off may be minutes behind.
func (l *Log) readShared(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	question, err := json.Marshal(server.JSApiMsgGetRequest{LastFor: keySubject(l.cell, key)})
	if err != nil {
		return nil, 0, err
	}
	message, err := ask(ctx, l.link, func(ctx context.Context) (server.StoredMsg, error) {
		var answer struct {
			Message server.StoredMsg    `json:"message"`
			Error   *jetstream.APIError `json:"error"`
		}
		reply, err := l.conn.RequestWithContext(ctx, fmt.Sprintf(server.JSApiMsgGetT, bucketStream(l.cell)), question)
		if err == nil {
			err = json.Unmarshal(reply.Data, &answer)
		}
		if err == nil && answer.Error != nil {
			err = answer.Error
		}
		return answer.Message, err
	})
	if hasCode(err, server.JSNoMessageFoundErr) {
		return nil, 0, nil
	}
	return message.Data, message.Sequence, err
}

// writeShared sets a key, whatever its revision.
func (l *Log) writeShared(ctx context.Context, key string, value []byte) error {
	_, err := ask(ctx, l.link, func(ctx context.Context) (uint64, error) { return l.shared.Put(ctx, key, value) })
	return err
}
