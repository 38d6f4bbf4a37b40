// Package files reads workflows from WfFormat, Pegasus DAX and YAML files.
package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mapek-project/mapek/internal/base/loosejson"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/taskgraph"
)

// maxFileSize is some sixty times that of a published run of 2,000 tasks.
const maxFileSize = 256 << 20

// ErrNoWorkflow is the error for a file that holds something else, as against a workflow with a mistake.
var ErrNoWorkflow = errors.New("not a workflow")

// Read reads a file as [Parse] does.
func Read(path string) (g *taskgraph.Graph, warnings []string, err error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, nil, err
	}
	return Parse(path, text)
}

// Parse reads WfFormat 1.3 to 1.5, Pegasus DAX or the YAML form, and tells them
// apart by their content. Errors and warnings start with the file's name, which also names a graph
// that has no name of its own.
func Parse(file string, text []byte) (g *taskgraph.Graph, warnings []string, err error) {
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		err = errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("//")), bytes.HasPrefix(start, []byte("/*")):
		err = errors.New("the file starts with a comment, which JSON does not allow")
	case bytes.HasPrefix(start, []byte("<")):
		g, warnings, err = parseDAX(text)
	case jsonStart.Match(start[:min(len(start), 1024)]):
		g, warnings, err = parseJSON(file, text)
	default:
		g, warnings, err = parseYAML(file, text)
	}
	if _, placed := errors.AsType[yamlfile.Mistakes](err); placed {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	if g.Name == "" {
		g.Name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	}
	for i, warning := range warnings {
		warnings[i] = file + ": " + warning
	}
	return g, warnings, nil
}

var jsonStart = regexp.MustCompile(`^\{\s*"`)

func parseJSON(file string, text []byte) (*taskgraph.Graph, []string, error) {
	var top struct {
		wfFormat
		Tasks json.RawMessage `json:"tasks"`
	}
	if err := loosejson.Decode(text, &top, json.Unmarshal); err != nil {
		return nil, nil, explainJSON(text, err)
	}
	switch {
	case top.Workflow != nil:
		return top.graph()
	case top.Tasks != nil:
		return parseYAML(file, text)
	}
	return nil, nil, fmt.Errorf(`this JSON is %w: it has neither "workflow", as in WfFormat, nor "tasks"`, ErrNoWorkflow)
}

// explainJSON adds the line, and leaves out Go's types.
func explainJSON(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "wfFormat."), wrong.Value)
		if wrong.Offset > 0 {
			return fmt.Errorf("line %d: %w", line(wrong.Offset), err)
		}
	}
	return err
}
