package events

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// parser reads CloudEvents in the JSON format. It allocates only for what it has not seen lately.
type parser struct {
	json             jx.Decoder
	names, values    *interner
	time, sensorTime lastTime
	// source is the last that an event had.
	source string

	// What the current event has had so far.
	seen        attribute
	extensions  []string
	contentType string
	base64      []byte
}

func newParser() *parser {
	return &parser{names: newInterner(maxNames), values: newInterner(maxValues)}
}

// parse overwrites the event, and reuses the storage of its Data. The time may be missing.
func (p *parser) parse(text []byte, event *knowledge.Event) error {
	if p.flat(text, event) {
		return CheckAttributes(event)
	}
	return p.general(text, event)
}

// general reads any event with the JSON decoder, and says what is wrong with a bad one.
func (p *parser) general(text []byte, event *knowledge.Event) error {
	if err := p.whole(text, func() error { return p.object(event) }); err != nil {
		return err
	}
	if p.base64 != nil {
		if len(event.Data) > 0 {
			return errors.New(`an event cannot have both "data" and "data_base64"`)
		}
		if err := p.payload(p.contentType, p.base64, &event.Data); err != nil {
			return fmt.Errorf("data_base64: %w", err)
		}
	}
	return CheckAttributes(event)
}

// whole has read take one JSON value, which must be all of the text.
func (p *parser) whole(text []byte, read func() error) error {
	switch {
	case len(text) > MaxEventSize:
		return errTooLarge
	case !utf8.Valid(text):
		return errNotUTF8
	}
	p.json.ResetBytes(text)
	err := read()
	if err == nil && atEnd(&p.json) {
		return nil
	}
	return cmp.Or(syntaxError(text), err)
}

func atEnd(d *jx.Decoder) bool {
	return d.Skip() == io.EOF //nolint:errorlint // a wrapped EOF is a second value, cut short
}

// syntaxError returns the standard library's account of bad syntax, which is the one written for people.
func syntaxError(text []byte) error {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return nil
}

func (p *parser) object(event *knowledge.Event) error {
	lastType := event.Type
	*event = knowledge.Event{Data: event.Data[:0]}
	p.seen = 0
	p.extensions = p.extensions[:0]
	p.contentType, p.base64 = "", nil
	members, err := p.json.ObjIter()
	if err != nil {
		return errors.New("an event must be a JSON object")
	}
	for members.Next() {
		if err := p.member(members.Key(), event, lastType); err != nil {
			return fmt.Errorf("%s: %w", humantext.Quote(string(members.Key())), err)
		}
	}
	return members.Err()
}

func (p *parser) member(name []byte, event *knowledge.Event, lastType string) error {
	which := attributeNamed(name)
	if which == extension {
		return p.extension(name)
	}
	if p.seen&which != 0 {
		return errTwice
	}
	p.seen |= which

	var text []byte
	var err error
	kind := p.json.Next()
	switch {
	case kind == jx.Null:
		return p.json.Null()
	case which == hasData:
		return p.data(&event.Data)
	case kind == jx.String:
		text, err = p.json.StrBytes()
	case kind == jx.Number && which&(hasTime|hasID|hasVersion) != 0:
		text, err = p.json.Raw()
	default:
		return fmt.Errorf("must be a string, not %s", article(kind))
	}
	if err != nil {
		return err
	}
	return p.set(which, text, event, lastType)
}

// set stores an attribute. The last event's type spares a lookup if this one has the same.
func (p *parser) set(which attribute, text []byte, event *knowledge.Event, lastType string) (err error) {
	switch which {
	case hasType:
		event.Type = p.names.getLike(text, lastType)
	case hasSubject:
		event.Subject = p.names.getInTurn(text)
	case hasTime:
		event.Time, err = p.time.parseBytes(text)
	case hasSensorTime:
		event.SensorTime, err = p.sensorTime.parseBytes(text)
	case hasID:
		event.ID = string(text)
	case hasSource:
		p.source = p.names.getLike(text, p.source)
		event.Source = p.source
	case hasVersion:
		err = checkVersion(text)
	case hasContentType:
		p.contentType = p.values.get(text)
	default:
		p.base64, err = base64.StdEncoding.AppendDecode(nil, text)
	}
	return err
}

// extension checks an attribute that rules do not see, and passes it.
func (p *parser) extension(name []byte) error {
	known := p.values.get(name)
	switch {
	case slices.Contains(p.extensions, known):
		return errTwice
	case len(p.extensions) == MaxFields:
		return fmt.Errorf("more than the limit of %d attributes", MaxFields)
	}
	p.extensions = append(p.extensions, known)
	if p.json.Next() == jx.String {
		return p.json.Skip()
	}
	_, err := p.value()
	return err
}

func article(kind jx.Type) string {
	if kind == jx.Array || kind == jx.Object {
		return "an " + kind.String()
	}
	return "a " + kind.String()
}
