package events

import "github.com/mapek-project/mapek/knowledge"

// flat reads the usual event, much faster than the JSON decoder: ASCII without escapes,
// with only the standard attributes, and with strings, bools and decimals as its data.
// It gives up on all else, and so never has to say what is wrong.
func (p *parser) flat(text []byte, event *knowledge.Event) bool {
	lastType := event.Type
	*event = knowledge.Event{Data: event.Data[:0]}
	in := cursor{text: text}
	var seen attribute
	for more := in.take('{'); more; more = in.take(',') {
		which := attributeNamed(in.name())
		if which == extension || which&(seen|hasBase64) != 0 {
			return false
		}
		seen |= which
		if which == hasData {
			if !p.flatData(&in, &event.Data) {
				return false
			}
		} else if value, ok := in.str(); !ok || p.set(which, value, event, lastType) != nil {
			return false
		}
	}
	return seen != 0 && in.take('}') && len(trimEnd(text)) == in.at && len(text) <= MaxEventSize
}

func (p *parser) flatData(in *cursor, into *knowledge.Data) bool {
	for more := in.take('{'); more; more = in.take(',') {
		written := in.name()
		if written == nil {
			return false
		}
		name, err := p.fieldName(written, *into)
		value := p.flatValue(in)
		if err != nil || !value.Known() {
			return false
		}
		*into = append(*into, knowledge.Field{Name: name, Value: value})
	}
	return len(*into) > 0 && in.take('}')
}

func (p *parser) flatValue(in *cursor) knowledge.Value {
	switch in.peek() {
	case '"':
		if text, ok := in.str(); ok {
			return knowledge.String(p.values.get(text))
		}
	case 't', 'f':
		if isTrue := in.word("true"); isTrue || in.word("false") {
			return knowledge.Bool(isTrue)
		}
	default:
		if n, ok := in.decimal(); ok {
			return knowledge.Number(n)
		}
	}
	return knowledge.Value{}
}
