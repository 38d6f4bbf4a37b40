package bus

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/mapek-project/mapek/knowledge"
)

// Line is a decision or an order that has not been decoded. Its methods find a few fields by a byte search, which is
// far faster. They rely on two things: a quotation mark within a string is escaped, and a
// decision's header comes first in its body.
type Line struct {
	Position uint64
	text     []byte
	// order is set for an order, whose id is derived from the record and not stored.
	order *knowledge.Record
	// sequence is that of the message which holds it.
	sequence uint64
}

// textAfter returns what follows the first occurrence of an opening, up to the next quotation mark.
func textAfter(text []byte, opening string) []byte {
	_, rest, _ := bytes.Cut(text, []byte(opening))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

func kindOf(record []byte) []byte { return textAfter(record, `"kind":"`) }

// IsOrder reports whether it is an operator's order.
func (l *Line) IsOrder() bool { return l.order != nil }

// entryKind returns the kind that [knowledge.Record.Entry] gives it.
func (l *Line) entryKind() knowledge.Kind {
	if l.IsOrder() {
		return knowledge.KindOrder
	}
	kind := knowledge.Kind(kindOf(l.text))
	if kind == knowledge.KindProgress || kind == knowledge.KindOutcome {
		return knowledge.KindPlan
	}
	return kind
}

// ID returns the id of the decision or order.
func (l *Line) ID() []byte {
	if l.IsOrder() {
		return []byte(l.order.OrderID())
	}
	return textAfter(l.text, `"id":"`)
}

// Cause returns the id of a decision's cause.
func (l *Line) Cause() []byte { return textAfter(l.text, `"cause":"`) }

// HasSeveralCauses reports whether it may be a request that correlates symptoms.
func (l *Line) HasSeveralCauses() bool { return bytes.Contains(l.text, []byte(`"also":[`)) }

// Time returns the record's time.
func (l *Line) Time() (at time.Time) {
	if l.IsOrder() {
		return l.order.Time
	}
	_ = at.UnmarshalText(textAfter(l.text, `"time":"`)) // Record reports a damaged line
	return at
}

// Size returns the length of its text.
func (l *Line) Size() int { return len(l.text) }

// Record decodes the line.
func (l *Line) Record() (record knowledge.Record, err error) {
	if l.IsOrder() {
		return *l.order, nil
	}
	if err := record.UnmarshalJSON(l.text); err != nil {
		return record, damaged(l.sequence, err)
	}
	record.Position = l.Position
	return record, nil
}

// Mention is a subject as it stands in the text of an event, a decision or a plan's step.
type Mention []byte

// MentionOf returns the mention of a subject.
func MentionOf(subject string) Mention {
	quoted, _ := json.Marshal(subject) // a string can always be encoded
	return append(Mention(`"subject":`), quoted...)
}

// Mentions reports whether the decision, or one of its steps, may be about a subject.
func (l *Line) Mentions(subject Mention) bool { return bytes.Contains(l.text, subject) }

// linesOfPage splits a page of the archive.
func linesOfPage(text []byte, sequence uint64) (lines []Line, err error) {
	for stored := range bytes.Lines(text) {
		number, record, _ := bytes.Cut(bytes.TrimPrefix(stored, []byte(`{"position":`)), []byte(`,"record":`))
		line := Line{text: bytes.TrimSuffix(record, []byte("}\n")), sequence: sequence}
		line.Position, err = strconv.ParseUint(string(number), 10, 64)
		if err != nil {
			return nil, damaged(sequence, err)
		}
		if string(kindOf(line.text)) == string(knowledge.KindCommand) {
			order, err := line.Record()
			if err != nil {
				return nil, err
			}
			line.order = &order
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// Lines returns the entry's decisions and orders. It may also have the ends of plans that were only observed, which
// [knowledge.Record.Entry] leaves out.
func (e Entry) Lines() (lines []Line, err error) {
	if e.Writer == Intake {
		orders, err := e.timeline()
		for i := range orders {
			lines = append(lines, Line{Position: orders[i].Position, order: &orders[i]})
		}
		return lines, err
	}
	if e.summary.Decisions == 0 {
		return nil, nil
	}
	buffer := searchBuffers.Get().(*[]byte)
	defer searchBuffers.Put(buffer)
	*buffer, err = e.text(*buffer)
	position := e.start.Position
	for record := range bytes.Lines(*buffer) {
		position++
		switch knowledge.Kind(kindOf(record)) {
		case knowledge.KindSymptom, knowledge.KindRequest, knowledge.KindPlan,
			knowledge.KindAction, knowledge.KindProgress, knowledge.KindOutcome:
			lines = append(lines, Line{Position: position, text: bytes.Clone(record), sequence: e.End.Sequence})
		}
	}
	return lines, err
}

// searchBuffers hold the text of entries that are only searched, which would otherwise keep the collector busy.
var searchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// text returns the entry's records as JSON Lines, in a buffer if that is large enough.
func (e Entry) text(buffer []byte) ([]byte, error) {
	if e.Writer == lostWriter {
		return nil, nil
	}
	text, err := s2.Decode(buffer, e.block)
	if err != nil {
		return nil, damaged(e.End.Sequence, err)
	}
	return text, nil
}

// EventTypes returns the types of the entry's events about a subject, as they were sent.
func (e Entry) EventTypes(subject Mention) (types []string, err error) {
	if e.Writer != Intake {
		return nil, nil
	}
	buffer := searchBuffers.Get().(*[]byte)
	defer searchBuffers.Put(buffer)
	*buffer, err = e.text(*buffer)
	for text := *buffer; ; {
		before, after, found := bytes.Cut(text, subject)
		if !found {
			return types, err
		}
		if at := bytes.LastIndex(before, []byte(`"type":"`)); at >= 0 {
			name := string(textAfter(before[at:], `"type":"`))
			if !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
		text = after
	}
}

// emptied returns a record's text with an empty body, if it is of one of some kinds.
func emptied(record []byte, kinds []knowledge.Kind) []byte {
	if len(kinds) == 0 || !slices.Contains(kinds, knowledge.Kind(kindOf(record))) {
		return record
	}
	envelope, _, _ := bytes.Cut(record, []byte(`"body":`))
	return slices.Concat(envelope, []byte(`"body":{}}`))
}
