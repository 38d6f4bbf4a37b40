package kubernetes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	// protobufPrefix starts an answer in protobuf. A [runtime.Unknown] follows, which wraps the object.
	protobufPrefix = "k8s\x00"
	// These are the numbers of the wrapper's fields, and that of a list's items.
	typeField, objectField, itemsField protowire.Number = 1, 2, 2

	podMetricsList = "PodMetricsList"
)

var errNoPodMetrics = errors.New("the answer is not a " + podMetricsList)

// eachPodMetrics decodes a list from the metrics API one pod at a time. That API has no pages, and the
// whole list of a large cluster, once decoded, takes twice the memory of the mirrors.
func eachPodMetrics(list []byte, each func(*metricsv1.PodMetrics)) error {
	if wrapper, isProtobuf := bytes.CutPrefix(list, []byte(protobufPrefix)); isProtobuf {
		return eachInProtobuf(wrapper, each)
	}
	return eachInJSON(list, each)
}

func eachInProtobuf(wrapper []byte, each func(*metricsv1.PodMetrics)) error {
	var wrapped runtime.TypeMeta
	if err := eachField(wrapper, typeField, wrapped.Unmarshal); err != nil {
		return err
	}
	if wrapped.Kind != podMetricsList {
		return errNoPodMetrics
	}
	return eachField(wrapper, objectField, func(list []byte) error {
		return eachField(list, itemsField, func(item []byte) error {
			var pod metricsv1.PodMetrics
			if err := pod.Unmarshal(item); err != nil {
				return err
			}
			each(&pod)
			return nil
		})
	})
}

// eachField hands over each value that a protobuf message has for a field of messages.
func eachField(message []byte, wanted protowire.Number, each func(value []byte) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return fmt.Errorf("bad protobuf: %w", protowire.ParseError(size))
		}
		field := message[:size]
		message = message[size:]
		if number != wanted || kind != protowire.BytesType {
			continue
		}
		_, _, tagSize := protowire.ConsumeTag(field)
		value, _ := protowire.ConsumeBytes(field[tagSize:])
		if err := each(value); err != nil {
			return err
		}
	}
	return nil
}

func eachInJSON(list []byte, each func(*metricsv1.PodMetrics)) error {
	return jx.DecodeBytes(list).Obj(func(d *jx.Decoder, name string) error {
		switch {
		case name == "kind":
			if kind, err := d.Str(); err != nil || kind != podMetricsList {
				return errNoPodMetrics
			}
			return nil
		case name != "items" || d.Next() == jx.Null:
			return d.Skip()
		}
		return d.Arr(func(d *jx.Decoder) error {
			item, err := d.Raw()
			if err != nil {
				return err
			}
			var pod metricsv1.PodMetrics
			if err := json.Unmarshal(item, &pod); err != nil {
				return err
			}
			each(&pod)
			return nil
		})
	})
}
