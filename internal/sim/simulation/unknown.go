package simulation

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/taskgraph/files"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// maxSniffedJSON is the size in bytes up to which a file that is no workflow is told what it is instead.
const maxSniffedJSON = 256 << 20

// maxSniffedStart is how many bytes of it are searched for words.
const maxSniffedStart = 1 << 20

// HistoryKinds lists the files that hold a cluster's history.
const HistoryKinds = `
  batch jobs    the output of sacct -P, with that of scontrol show nodes or sinfo; a log in the Standard Workload Format (SWF)
  Kubernetes    the output of kubectl get nodes,pods,pdb -A -o json; a CSV of pods
  hosts or VMs  Prometheus's query_range JSON; a Grafana export; a CSV of usage or of jobs; PlanetLab or Bitbrains traces`

const otherKinds = `
  workflows     WfFormat JSON, Pegasus DAX, or YAML with tasks
  FPGA tasks    a CSV with the columns arrival, duration, and configuration or area`

// UnknownKindError is the error for a file that no reader takes for its own.
type UnknownKindError struct {
	// Reason names the file, and says what the last reader to try it missed.
	Reason string
}

func (e *UnknownKindError) Error() string {
	return e.Reason + "; the kinds that are read:" + HistoryKinds + otherKinds
}

// explainUnknown replaces the error of a reader that got a file only because no other wanted it.
func explainUnknown(err error, kind *Kind, from source) error {
	const unknown = "this file is of no known kind"
	switch {
	case from.Kind != nil:
		return err
	case errors.Is(err, workload.ErrUnknownFormat):
		return &UnknownKindError{err.Error() + ", so " + unknown}
	case errors.Is(err, files.ErrNoWorkflow):
		return &UnknownKindError{from.path + ": " + unknown}
	case kind == Workflows && lacksWorkflowWords(from.path):
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		return &UnknownKindError{fmt.Sprintf("%s: %s (read as a workflow: %s)", from.path, unknown, firstLine)}
	default:
		return err
	}
}

// workflowWords are in any workflow, even one with mistakes, and in a list of jobs, which has its own error.
var workflowWords = regexp.MustCompile(`(?i)\b(tasks?|workflow|adag)\b|"jobs"`)

func lacksWorkflowWords(path string) bool {
	text, err := textfile.Read(path, maxSniffedJSON)
	return err == nil && !workflowWords.Match(text[:min(len(text), maxSniffedStart)])
}

// refuseJobsInJSON names the formats to use for a list of batch jobs in JSON, such as Batsim's or
// that of sacct --json. For any other file it returns nil.
func refuseJobsInJSON(path string) error {
	var top struct{ Jobs, Tasks, Workflow json.RawMessage }
	text, err := textfile.Read(path, maxSniffedJSON)
	isJobList := err == nil && json.Unmarshal(text, &top) == nil &&
		top.Jobs != nil && top.Tasks == nil && top.Workflow == nil
	if !isJobList {
		return nil
	}
	return fmt.Errorf("%s: batch jobs are not read from JSON, such as Batsim's; "+
		"give the output of sacct -P, a batch log in the Standard Workload Format (SWF, as .swf or .swf.gz), "+
		"or a CSV of jobs with the columns arrival, runtime and cores", path)
}
