package knowledge

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/go-faster/jx"
)

var errNotSamples = errors.New("the facts are not just samples")

// decodeFacts reads the body of a record of facts. Most hold only samples, one for each event of load, usage or
// power, and those are spared encoding/json.
func decodeFacts(text []byte, facts *Facts) error {
	if decodeSamples(jx.DecodeBytes(text), facts) == nil {
		return nil
	}
	*facts = Facts{}
	return json.Unmarshal(text, facts)
}

func decodeSamples(d *jx.Decoder, facts *Facts) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "loads":
			facts.Loads, err = decodeList(d, (*LoadFact).decodeMember)
		case "usage":
			facts.Usage, err = decodeList(d, (*UsageFact).decodeMember)
		case "power":
			facts.Power, err = decodeList(d, (*PowerFact).decodeMember)
		default:
			err = errNotSamples
		}
		return err
	})
}

func decodeList[T any](d *jx.Decoder, decodeMember func(*T, *jx.Decoder, []byte) error) ([]T, error) {
	list := []T{}
	err := d.Arr(func(d *jx.Decoder) error {
		var zero T
		list = append(list, zero)
		return d.ObjBytes(func(d *jx.Decoder, name []byte) error { return decodeMember(&list[len(list)-1], d, name) })
	})
	return list, err
}

func (f *LoadFact) decodeMember(d *jx.Decoder, name []byte) (err error) {
	switch string(name) {
	case "host":
		f.Host, err = d.Str()
	case "percent":
		f.Percent, err = decodeNumber[float64](d)
	case "watts":
		f.Watts, err = decodeNumber[Watts](d)
	default:
		err = errNotSamples
	}
	return err
}

func (f *UsageFact) decodeMember(d *jx.Decoder, name []byte) (err error) {
	switch string(name) {
	case "task":
		f.Task, err = d.Str()
	case "mips":
		f.MIPS, err = decodeNumber[MIPS](d)
	default:
		err = errNotSamples
	}
	return err
}

func (f *PowerFact) decodeMember(d *jx.Decoder, name []byte) (err error) {
	switch string(name) {
	case "host":
		f.Host, err = d.Str()
	case "watts":
		f.Watts, err = decodeNumber[Watts](d)
	default:
		err = errNotSamples
	}
	return err
}

// decodeNumber leaves the conversion to strconv, since jx's own may be off in the last digit.
func decodeNumber[N ~float64](d *jx.Decoder) (N, error) {
	text, err := d.Raw()
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseFloat(string(text), 64)
	return N(n), err
}
