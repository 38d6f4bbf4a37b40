package bus

import (
	"context"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"
)

// slot is what is known of one sequence of a damaged log.
type slot struct {
	readable bool
	// topic is empty if it is unknown.
	topic   string
	records uint64
	stored  time.Time
	// end is the position after a lost entry, if placed says that it could be worked out.
	end    uint64
	placed bool
}

// lostEntry reports whether records may have gone with it.
func (s slot) lostEntry() bool {
	return !s.readable && s.topic != partTopic && s.topic != fillerTopic && !strings.HasPrefix(s.topic, snapshotTopic)
}

// survey is a damaged log in outline.
type survey struct {
	span
	slots map[uint64]slot
	// places are the positions that snapshots, pages and the receipt vouch for, by sequence.
	places map[uint64]Cursor
	// origins are the sequences of those that a readable snapshot of the ledger has.
	origins map[uint64]bool
	// start is the position before the first sequence.
	start uint64
	// lostPages counts the archive's messages that cannot be read.
	lostPages uint64
}

func (old *damagedLog) survey(ctx context.Context) (*survey, error) {
	s := &survey{slots: map[uint64]slot{}, places: map[uint64]Cursor{}, origins: map[uint64]bool{}}
	s.places[old.had.Read.Sequence] = old.had.Read
	err := old.entries.each(ctx, func(message *jetstream.RawStreamMsg) error {
		s.add(old.entries.topicOf(message), message)
		return nil
	})
	if err == nil {
		err = s.addArchive(ctx, old)
	}
	if err != nil {
		return nil, err
	}
	s.First = s.first(old)
	s.Last = max(old.entries.Last, old.had.Last)
	for sequence, topic := range old.entries.hints {
		s.slots[sequence] = slot{topic: topic}
		s.Last = max(s.Last, sequence)
	}
	for sequence := range s.places {
		s.Last = max(s.Last, sequence)
	}
	s.Last = max(s.Last, s.First-1)
	s.placeLostEntries()
	return s, nil
}

func (s *survey) add(topic string, message *jetstream.RawStreamMsg) {
	found := slot{readable: topic == partTopic || decodes(message), topic: topic, stored: message.Time}
	for _, part := range partsOf(message) {
		if !s.slots[part].readable {
			found.readable = false
			s.slots[part] = slot{topic: partTopic}
		}
	}
	if strings.HasPrefix(topic, entryTopic) {
		announced, err := readHeader[summary](message, summaryKey)
		found.records = announced.Records
		found.readable = found.readable && err == nil
	} else if at, err := readHeader[Cursor](message, cursorKey); err == nil {
		s.places[at.Sequence] = at
		s.origins[at.Sequence] = s.origins[at.Sequence] || found.readable && topic == snapshotTopic+Ledger
	} else if strings.HasPrefix(topic, snapshotTopic) {
		found.readable = false
	}
	s.slots[message.Sequence] = found
}

// decodes reports whether a message is a whole text, or may be the last piece of one.
func decodes(message *jetstream.RawStreamMsg) bool {
	if len(partsOf(message)) > 0 {
		return true
	}
	_, err := s2.Decode(nil, message.Data)
	return err == nil
}

func (s *survey) addArchive(ctx context.Context, old *damagedLog) error {
	var readable uint64
	first := old.archive.First
	if old.archive.startLost {
		first = 1
	}
	err := old.archive.each(ctx, func(message *jetstream.RawStreamMsg) error {
		at, err := readHeader[Cursor](message, cursorKey)
		if err == nil {
			s.places[at.Sequence] = at
		}
		if old.archive.topicOf(message) == partTopic || err == nil && decodes(message) {
			readable++
		}
		return nil
	})
	s.lostPages = max(old.archive.Last, old.had.Archived, first-1) + 1 - first - readable
	return err
}

// first returns the sequence at which the log started before it was damaged.
func (s *survey) first(old *damagedLog) uint64 {
	found := old.entries.First
	switch {
	case old.cluster != nil && s.origins[found-1]: // another process has trimmed it
		return found
	case old.had.First > 0:
		return old.had.First
	case old.entries.startLost, found <= 2:
		return 1
	}
	first := uint64(0)
	for origin, readable := range s.origins {
		if readable && origin < found {
			first = max(first, origin+1)
		}
	}
	if first == 0 {
		return found
	}
	return first
}

// placeLostEntries counts back from each known place, so that the records after a loss keep
// their positions. Of several losses between two places, the last is given all the records.
func (s *survey) placeLostEntries() {
	var position uint64
	placed := false
	for sequence := s.Last; sequence >= s.First; sequence-- {
		if at, known := s.places[sequence]; known {
			position, placed = at.Position, true
		}
		current := s.slots[sequence]
		if current.lostEntry() {
			current.end = position
			current.placed = placed
			placed = false
			s.slots[sequence] = current
		}
		position -= min(position, current.records)
	}
	if at, known := s.places[s.First-1]; known {
		position = at.Position
	}
	if s.First > 1 {
		s.start = position
	}
}

// whole reports whether every message of both streams can be read.
func (s *survey) whole() bool {
	for sequence := s.First; sequence <= s.Last; sequence++ {
		if !s.slots[sequence].readable {
			return false
		}
	}
	return s.lostPages == 0
}
