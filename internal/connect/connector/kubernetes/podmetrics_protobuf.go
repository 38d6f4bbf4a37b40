package kubernetes

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// protobufPrefix starts an answer in protobuf. A [runtime.Unknown] follows, which wraps the object.
	protobufPrefix = "k8s\x00"
	// maxFieldBytes bounds what is held of an answer at once, such as one pod's metrics.
	maxFieldBytes = 4 << 20
)

// These are the numbers of the fields that are read, by message.
const (
	wrapperType, wrapperObject protowire.Number = 1, 2
	listItems                  protowire.Number = 2
	podMetadata, podContainers protowire.Number = 1, 4
	metaName, metaNamespace    protowire.Number = 1, 3
	containerUsage             protowire.Number = 2
	entryKey, entryValue       protowire.Number = 1, 2
	quantityText               protowire.Number = 1
)

// fieldStream reads protobuf messages whose fields all have a length, as those of a wrapper and a list do.
type fieldStream struct {
	from *bufio.Reader
	// offset counts the bytes read, and buffer holds the last value.
	offset uint64
	buffer []byte
}

// ReadByte implements [io.ByteReader].
func (s *fieldStream) ReadByte() (byte, error) {
	s.offset++
	return s.from.ReadByte()
}

// next returns the number and the size of the next field. The error is [io.EOF] only between two fields.
func (s *fieldStream) next() (number protowire.Number, size uint64, err error) {
	tag, err := binary.ReadUvarint(s)
	if err != nil {
		return 0, 0, err
	}
	number, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType {
		return 0, 0, errNoPodMetrics
	}
	size, err = binary.ReadUvarint(s)
	return number, size, cutShort(err)
}

// value returns that of the field which next has announced. It is valid until the next call.
func (s *fieldStream) value(size uint64) ([]byte, error) {
	if size > maxFieldBytes {
		return nil, fmt.Errorf("bad protobuf: a field has %d bytes, and at most %d are read", size, maxFieldBytes)
	}
	s.buffer = slices.Grow(s.buffer[:0], int(size))[:size]
	s.offset += size
	_, err := io.ReadFull(s.from, s.buffer)
	return s.buffer, cutShort(err)
}

// cutShort is for an error in the middle of a message, where the answer may not end.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func readMetricsInProtobuf(wrapper *bufio.Reader, pods map[string]consumption) error {
	stream := &fieldStream{from: wrapper}
	var wrapped runtime.TypeMeta
	for {
		number, size, err := stream.next()
		if err != nil {
			return cutShort(err)
		}
		if number == wrapperObject {
			if wrapped.Kind != podMetricsList {
				return errNoPodMetrics
			}
			return readItemsInProtobuf(stream, size, pods)
		}
		value, err := stream.value(size)
		if err == nil && number == wrapperType {
			err = wrapped.Unmarshal(value)
		}
		if err != nil {
			return err
		}
	}
}

func readItemsInProtobuf(list *fieldStream, listSize uint64, pods map[string]consumption) error {
	for start := list.offset; list.offset-start < listSize; {
		number, size, err := list.next()
		if err != nil {
			return cutShort(err)
		}
		value, err := list.value(size)
		if err == nil && number == listItems {
			err = readPodInProtobuf(value, pods)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPodInProtobuf reads only the fields that it needs. The generated decoder makes 2 kB of garbage for each pod.
func readPodInProtobuf(pod []byte, pods map[string]consumption) error {
	var sum consumption
	err := eachField(pod, podContainers, func(container []byte) error {
		return eachField(container, containerUsage, sum.addEntry)
	})
	if err != nil {
		return err
	}
	return eachField(pod, podMetadata, func(metadata []byte) error {
		namespace, name, err := twoFields(metadata, metaNamespace, metaName)
		pods[string(namespace)+"/"+string(name)] = sum
		return err
	})
}

// addEntry adds one entry of a container's usage.
func (c *consumption) addEntry(entry []byte) error {
	name, quantity, err := twoFields(entry, entryKey, entryValue)
	if err != nil {
		return err
	}
	return eachField(quantity, quantityText, func(text []byte) error {
		used, err := resource.ParseQuantity(string(text))
		switch corev1.ResourceName(name) {
		case corev1.ResourceCPU:
			c.millicores += used.MilliValue()
		case corev1.ResourceMemory:
			c.bytes += used.Value()
		default:
		}
		return err
	})
}

// twoFields returns a message's values for two fields. One that it lacks is empty.
func twoFields(message []byte, first, second protowire.Number) (a, b []byte, err error) {
	keepIn := func(kept *[]byte) func([]byte) error {
		return func(value []byte) error {
			*kept = value
			return nil
		}
	}
	err = errors.Join(eachField(message, first, keepIn(&a)), eachField(message, second, keepIn(&b)))
	return a, b, err
}

// eachField hands over each value that a protobuf message has for a field that has a length.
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
