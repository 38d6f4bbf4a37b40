package monitor

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// narrow returns a snapshot without the windows and states that the focus leaves out. They are nearly all of a large
// one, and skipping them takes a fraction of the time that decoding them would.
func (m *Monitor) narrow(snapshot []byte) ([]byte, error) {
	var narrowed jx.Encoder
	narrowed.ObjStart()
	err := jx.DecodeBytes(snapshot).Obj(func(d *jx.Decoder, member string) error {
		narrowed.FieldStart(member)
		switch member {
		case "windows":
			return copyLists(&narrowed, d, "key", m.focus.keepsWindows)
		case "states":
			return copyLists(&narrowed, d, "subject", m.focus.keepsState)
		}
		value, err := d.Raw()
		narrowed.Raw(value)
		if err == nil && member == "rules" { // they come before the windows and states
			err = m.focusOnSaved(value)
		}
		return err
	})
	narrowed.ObjEnd()
	return narrowed.Bytes(), err
}

func (m *Monitor) focusOnSaved(text []byte) error {
	var saved *knowledge.RuleSet
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	set, err := m.set.Update(saved)
	if err != nil {
		return err
	}
	m.adopt(set)
	m.focus.adopt(program.Of(set))
	return nil
}

// keepsWindows takes a [knowledge.Series.Key], which is a subject, perhaps followed by a zero byte and a series.
func (f *focus) keepsWindows(eventType string, key []byte) bool {
	for end := len(key); end >= 0; end = bytes.LastIndexByte(key[:end], 0) {
		if !f.leavesOutWindows(eventType, string(key[:end])) {
			return true
		}
	}
	return false
}

func (f *focus) keepsState(rule string, subject []byte) bool {
	isNamed := func(shared *program.Symptom) bool { return shared.Name == rule }
	return !f.leavesOut(string(subject)) || slices.ContainsFunc(f.shared, isNamed)
}

// copyLists copies an object whose members are lists of objects. It keeps an item if a test accepts the name of its
// list and the text of one of its fields.
func copyLists(to *jx.Encoder, from *jx.Decoder, field string, keeps func(list string, text []byte) bool) error {
	to.ObjStart()
	defer to.ObjEnd()
	return from.Obj(func(d *jx.Decoder, list string) error {
		to.FieldStart(list)
		to.ArrStart()
		defer to.ArrEnd()
		if d.Next() == jx.Null {
			return d.Null()
		}
		return d.Arr(func(d *jx.Decoder) error {
			item, err := d.Raw()
			if err != nil {
				return err
			}
			text, err := textOf(item, field)
			if err == nil && keeps(list, text) {
				to.Raw(item)
			}
			return err
		})
	})
}

// textOf returns a string field of an object, and reads no further than that.
func textOf(object []byte, field string) ([]byte, error) {
	d := jx.DecodeBytes(object)
	members, err := d.ObjIter()
	for err == nil && members.Next() {
		if string(members.Key()) == field {
			return d.StrBytes()
		}
		err = d.Skip()
	}
	if err != nil {
		return nil, err
	}
	return nil, members.Err()
}
