package bus

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"iter"
	"time"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// nats-server keeps a stream in block files, each a row of frames in little-endian order:
//
//	size(4) sequence(8) time(8) subject size(2) subject [header size(4) header] data checksum(8)
//
// The checksum leaves the three sizes out. The server's own reader gives up at the first bad
// frame and cuts the file off there, so this one exists to read beyond it.
const (
	frameHead    = 22
	checksumSize = 8
	headerFlag   = 1 << 31
	// A frame with one of these flags in its sequence says that the message was removed.
	removedFlags = 1<<63 | 1<<62
	headerEnd    = "\r\n\r\n"
)

// frame is a stretch of a block file: a message, the note of a removal, or damage.
type frame struct {
	offset, size int
	// bad says that it is damaged. Its sequence and subject are then mere hints, and may be empty.
	bad bool
	// torn says that the file ends before the frame does, as when a crash interrupts a write.
	torn bool

	sequence     uint64
	removed      bool
	stored       int64
	subject      []byte
	header, data []byte
}

// message does not share the frame's memory.
func (f frame) message() (message *jetstream.RawStreamMsg, err error) {
	message = &jetstream.RawStreamMsg{
		Subject: string(f.subject), Sequence: f.sequence, Data: bytes.Clone(f.data), Time: time.Unix(0, f.stored),
	}
	if len(f.header) > 0 {
		message.Header, err = nats.DecodeHeadersMsg(f.header)
	}
	return message, err
}

// newChecksum returns the hash that the server uses under a name.
func newChecksum(name string) hash.Hash64 {
	key := sha256.Sum256([]byte(name))
	sum, _ := highwayhash.New64(key[:]) // the key has the right size
	return sum
}

// block is the content of a block file.
type block struct {
	content []byte
	// prefix starts the subject of every message.
	prefix []byte
	sum    hash.Hash64
}

func newBlock(content []byte, cell, name string, index int) *block {
	sum := newChecksum(fmt.Sprintf("%s-%d", streamName(cell, name), index))
	return &block{content, []byte(subjectPrefix(cell, name)), sum}
}

// frames covers the whole block. All between two good frames is one bad frame.
func (b *block) frames() iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for offset := 0; offset < len(b.content); {
			next := b.frameAt(offset)
			if next.bad {
				next = b.damageAt(offset)
			}
			if !yield(next) {
				return
			}
			offset += next.size
		}
	}
}

func (b *block) damageAt(offset int) frame {
	end := offset + 1
	for end < len(b.content) && b.frameAt(end).bad {
		end++
	}
	damage := b.frameAt(offset)
	if damage.size != end-offset { // it may cover several frames
		damage.sequence, damage.subject = 0, nil
	}
	// Some file systems make a file longer before its content is on disk.
	blank := len(bytes.Trim(b.content[offset:end], "\x00")) == 0
	damage.torn = (damage.torn || blank) && end == len(b.content)
	damage.size = end - offset
	return damage
}

func (b *block) frameAt(offset int) frame {
	rest := b.content[offset:]
	if len(rest) < frameHead {
		return frame{offset: offset, bad: true, torn: true}
	}
	order := binary.LittleEndian
	size, sequence := order.Uint32(rest), order.Uint64(rest[4:])
	found := frame{
		offset: offset, size: int(size &^ headerFlag), bad: true,
		sequence: sequence &^ removedFlags, removed: sequence&removedFlags != 0 || sequence == 0,
		stored: int64(order.Uint64(rest[12:])),
	}
	subjectSize := int(order.Uint16(rest[20:]))
	found.torn = found.size > len(rest)
	if found.torn || found.size < frameHead+subjectSize+checksumSize {
		return found
	}
	body := rest[frameHead : found.size-checksumSize]
	found.subject, found.data = body[:subjectSize], body[subjectSize:]
	if size&headerFlag != 0 {
		wellFormed := found.splitHeader()
		if !wellFormed {
			return found
		}
	}
	// This is cheap, and rules out nearly every place where no frame starts.
	if !b.plausible(found) {
		return found
	}
	b.sum.Reset()
	for _, covered := range [...][]byte{rest[4:20], found.subject, found.header, found.data} {
		b.sum.Write(covered)
	}
	found.bad = b.sum.Sum64() != order.Uint64(rest[found.size-checksumSize:])
	return found
}

// plausible also catches a wrong subject size in a frame with no header, which the checksum cannot.
func (b *block) plausible(f frame) bool {
	topic, ours := bytes.CutPrefix(f.subject, b.prefix)
	switch {
	case f.removed:
		return f.size == frameHead+checksumSize
	case f.header == nil:
		return ours && string(topic) == partTopic
	default:
		return ours
	}
}

// splitHeader takes the header off the front of the data, and reports whether it is well formed.
func (f *frame) splitHeader() bool {
	const lengthBytes = 4
	if len(f.data) < lengthBytes {
		return false
	}
	size, rest := uint64(binary.LittleEndian.Uint32(f.data)), f.data[lengthBytes:]
	if size < uint64(len(headerEnd)) || size > uint64(len(rest)) || !bytes.HasPrefix(rest, []byte("NATS/")) {
		return false
	}
	f.header, f.data = rest[:size], rest[size:]
	return bytes.Index(f.header, []byte(headerEnd)) == len(f.header)-len(headerEnd)
}
