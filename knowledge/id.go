package knowledge

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strconv"
	"time"
)

// ID names an event or a decision.
type ID string

// EventID names the nth event that the monitor could use, counting from 1.
func EventID(n uint64) ID { return ID("event-" + strconv.FormatUint(n, 10)) }

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")

// DeriveID names a decision after what led to it, so that deciding again gives the same name.
// The time keeps apart the actions of two logs that reach one effector; the ordinal keeps apart
// decisions that agree in everything else.
func DeriveID(kind Kind, cause ID, rule, subject string, at time.Time, ordinal int) ID {
	text := make([]byte, 0, 128)
	for _, part := range [...]string{string(kind), string(cause), rule, subject} {
		text = binary.AppendUvarint(text, uint64(len(part)))
		text = append(text, part...)
	}
	text = binary.AppendVarint(text, at.UnixNano())
	text = binary.AppendVarint(text, int64(ordinal))
	sum := sha256.Sum256(text)
	return ID(idEncoding.EncodeToString(sum[:10]))
}
