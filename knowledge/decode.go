package knowledge

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/go-faster/jx"
)

// decodeEvents reads the body of a record of events. They are nearly all of a live log, so they are spared
// encoding/json, which takes several times as long.
func decodeEvents(d *jx.Decoder, events *Events) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) error {
		if string(name) != "batch" || d.Next() == jx.Null {
			return d.Skip()
		}
		events.Batch = []Event{}
		var next eventDecoder
		return d.Arr(func(d *jx.Decoder) error {
			next.previous = next.event
			next.event = Event{}
			err := d.ObjBytes(next.member)
			events.Batch = append(events.Batch, next.event)
			return err
		})
	})
}

// eventDecoder reads the events of a batch. Most repeat the source, type and names of fields of the one before,
// and then share its strings.
type eventDecoder struct{ previous, event Event }

func (e *eventDecoder) member(d *jx.Decoder, name []byte) (err error) {
	switch string(name) {
	case "id":
		e.event.ID, err = d.Str()
	case "source":
		e.event.Source, err = decodeStringLike(d, e.previous.Source)
	case "type":
		e.event.Type, err = decodeStringLike(d, e.previous.Type)
	case "subject":
		e.event.Subject, err = d.Str()
	case "time":
		err = decodeTime(d, &e.event.Time)
	case "sensor_time":
		err = decodeTime(d, &e.event.SensorTime)
	case "data":
		err = e.event.Data.decode(d, e.previous.Data)
	default:
		err = d.Skip()
	}
	return err
}

func decodeStringLike(d *jx.Decoder, likely string) (string, error) {
	text, err := d.StrBytes()
	return stringLike(text, likely), err
}

// stringLike allocates only if the text is not the likely one.
func stringLike(text []byte, likely string) string {
	if string(text) == likely {
		return likely
	}
	return string(text)
}

func decodeBody(text []byte, body Body) error {
	switch body := body.(type) {
	case *Events:
		return decodeEvents(jx.DecodeBytes(text), body)
	case *Facts:
		return decodeFacts(text, body)
	default:
		return json.Unmarshal(text, body)
	}
}

// decodeEnvelope leaves the body as text, since its kind may come after it.
func decodeEnvelope(text []byte) (stored envelope[jx.Raw], err error) {
	d := jx.DecodeBytes(text)
	err = d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "kind":
			var kind string
			kind, err = d.Str()
			stored.Kind = Kind(kind)
		case "input":
			stored.Input, err = d.UInt64()
		case "time":
			err = decodeTime(d, &stored.Time)
		case "body":
			stored.Body, err = d.Raw()
		default:
			err = d.Skip()
		}
		return err
	})
	if err == nil && d.Skip() != io.EOF { //nolint:errorlint // a wrapped EOF is a second value, cut short
		err = errors.New("text follows the record")
	}
	return stored, err
}

func decodeTime(d *jx.Decoder, at *time.Time) error {
	text, err := d.StrBytes()
	if err != nil {
		return err
	}
	return at.UnmarshalText(text)
}
