package loop

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"github.com/mapek-project/mapek/internal/base/largejson"
)

// savedStage is one component with its view.
type savedStage struct {
	View      json.RawMessage `json:"view"`
	Component json.RawMessage `json:"component"`
}

// restore brings a stage that has seen nothing to where it was saved.
func (s stage) restore(saved savedStage) error {
	err := s.view.Restore(saved.View)
	if err == nil {
		addZones(s.view.Safety())
		err = s.Restore(saved.Component)
	}
	if err != nil {
		return fmt.Errorf("snapshot of the %s: %w", s.name, err)
	}
	return nil
}

// largeComponent is a component that knows something of every task, so that its snapshot may be large.
type largeComponent interface {
	WriteSnapshot(to io.Writer) error
}

// write writes a [savedStage]. It must be between two steps.
func (s stage) write(to io.Writer) error {
	component := largejson.Text(s.Snapshot)
	if large, ok := s.component.(largeComponent); ok {
		component = largejson.From(large.WriteSnapshot)
	}
	members := largejson.Members{"view": largejson.From(s.view.WriteSnapshot), "component": component}
	if err := largejson.Object(members, nil).Write(to); err != nil {
		return fmt.Errorf("snapshot of the %s: %w", s.name, err)
	}
	return nil
}

func (s stage) encode() ([]byte, error) { return largejson.From(s.write).Bytes() }

func (s stage) decode(snapshot []byte) error {
	saved, err := splitSnapshot(snapshot)
	if err != nil {
		return fmt.Errorf("snapshot of the %s: %w", s.name, err)
	}
	return s.restore(saved)
}

// splitSnapshot finds the halves of what [stage.encode] wrote, in a fraction of the time that encoding/json takes.
func splitSnapshot(snapshot []byte) (saved savedStage, err error) {
	err = jx.DecodeBytes(snapshot).ObjBytes(func(d *jx.Decoder, name []byte) error {
		half, err := d.Raw()
		switch string(name) {
		case "view":
			saved.View = json.RawMessage(half)
		case "component":
			saved.Component = json.RawMessage(half)
		}
		return err
	})
	return saved, err
}
