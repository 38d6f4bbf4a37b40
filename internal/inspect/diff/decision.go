package diff

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Decision is as much of a [knowledge.Decision] as it takes to show it.
type Decision struct {
	What
	Time time.Time
	ID   knowledge.ID
	// Text is all the rest, as a [Reporter] described it.
	Text string
}

// MarshalJSON returns the text, which a reporter of JSON has made the whole decision.
func (d *Decision) MarshalJSON() ([]byte, error) { return []byte(d.Text), nil }

// fields lists the strings, in the order in which they are stored.
func (d *Decision) fields() [7]*string {
	return [...]*string{
		(*string)(&d.Kind), &d.Name, &d.Subject, (*string)(&d.Series), (*string)(&d.State), (*string)(&d.ID), &d.Text,
	}
}

// encode appends each string after its length, and then the time.
func (d *Decision) encode(to []byte) ([]byte, error) {
	for _, field := range d.fields() {
		to = binary.AppendUvarint(to, uint64(len(*field)))
		to = append(to, *field...)
	}
	return d.Time.AppendBinary(to)
}

func (d *Decision) decode(from []byte) error {
	for _, field := range d.fields() {
		length, size := binary.Uvarint(from)
		if size <= 0 || length > uint64(len(from)-size) {
			return errors.New("a stored decision is damaged")
		}
		from = from[size:]
		*field = string(from[:length])
		from = from[length:]
	}
	return d.Time.UnmarshalBinary(from)
}
