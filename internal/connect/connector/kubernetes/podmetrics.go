package kubernetes

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/api/resource"
)

const podMetricsList = "PodMetricsList"

var errNoPodMetrics = errors.New("the answer is not a " + podMetricsList)

// readPodMetrics returns what each pod uses, by namespace/name. It decodes the metrics API's list as it arrives,
// since that API has no pages, and the whole list of a large cluster takes more memory than the mirrors.
func readPodMetrics(answer io.Reader) (map[string]consumption, error) {
	const bufferSize = 64 << 10
	list := bufio.NewReaderSize(answer, bufferSize)
	pods := map[string]consumption{}
	prefix, _ := list.Peek(len(protobufPrefix)) // an error comes again with the next read
	if string(prefix) != protobufPrefix {
		return pods, readMetricsInJSON(json.NewDecoder(list), pods)
	}
	_, _ = list.Discard(len(prefix)) // it is in the buffer
	return pods, readMetricsInProtobuf(list, pods)
}

func readMetricsInJSON(list *json.Decoder, pods map[string]consumption) error {
	if opening, err := list.Token(); err != nil || opening != json.Delim('{') {
		return errors.Join(errNoPodMetrics, err)
	}
	for list.More() {
		name, err := list.Token()
		if err != nil {
			return err
		}
		var value any
		if name == "items" {
			err = readItemsInJSON(list, pods)
		} else {
			err = list.Decode(&value)
		}
		if err != nil {
			return err
		}
		if name == "kind" && value != podMetricsList {
			return errNoPodMetrics
		}
	}
	_, err := list.Token() // the closing brace
	return err
}

func readItemsInJSON(list *json.Decoder, pods map[string]consumption) error {
	opening, err := list.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return errNoPodMetrics
	}
	for list.More() {
		var pod struct {
			Metadata   struct{ Namespace, Name string }
			Containers []struct {
				Usage struct{ CPU, Memory resource.Quantity }
			}
		}
		if err := list.Decode(&pod); err != nil {
			return err
		}
		var sum consumption
		for _, container := range pod.Containers {
			sum.millicores += container.Usage.CPU.MilliValue()
			sum.bytes += container.Usage.Memory.Value()
		}
		pods[pod.Metadata.Namespace+"/"+pod.Metadata.Name] = sum
	}
	_, err = list.Token() // the closing bracket
	return err
}
