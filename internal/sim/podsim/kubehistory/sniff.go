package kubehistory

import (
	"errors"
	"regexp"
	"slices"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

const headSize = promjson.HeadSize

var (
	startsJSON = regexp.MustCompile(`\A\s*[\[{]`)
	// jsonVersion and yamlVersion find the API version of a list, or of the first object.
	jsonVersion = regexp.MustCompile(`"apiVersion"\s*:\s*"([^"]*)"`)
	yamlVersion = regexp.MustCompile(`(?m)^(?:- )?apiVersion: *["']?([\w./-]*)`)

	stateMetric = regexp.MustCompile(`"__name__"\s*:\s*"kube_`)
)

func headOf(path string) []byte { return textfile.Head(path, headSize) }

func startsObjects(head []byte) bool {
	version := yamlVersion
	if startsJSON.Match(head) {
		version = jsonVersion
	}
	found := version.FindSubmatch(head)
	return found != nil && slices.Contains([]string{"v1", "policy/v1", "policy/v1beta1"}, string(found[1]))
}

func startsMetrics(head []byte) bool { return promjson.Starts(head) && stateMetric.Match(head) }

// Holds reports whether a file has Kubernetes objects, or Prometheus's answers with series of kube-state-metrics.
func Holds(path string) bool {
	head := headOf(path)
	return startsObjects(head) || startsMetrics(head)
}

// HoldsOnlyNodes reports whether a file has nodes and no other object.
func HoldsOnlyNodes(path string) bool {
	if !startsObjects(headOf(path)) {
		return false
	}
	found := false
	err := scanFile(path, func(object Object) error {
		found = true
		if object.Kind != kindNode {
			return errors.New("not a node")
		}
		return nil
	})
	return found && err == nil
}
