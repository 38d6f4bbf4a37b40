package slurmlog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

const maxJSONBytes = 256 << 20

var (
	nodesKey = regexp.MustCompile(`"(nodes|sinfo)"\s*:\s*\[`)
	slurmKey = regexp.MustCompile(`"([Ss]lurm|burstbuffer_network_address|sinfo)"\s*:`)
)

func isNodeJSON(start string) bool {
	return strings.HasPrefix(strings.TrimSpace(start), "{") && nodesKey.MatchString(start) &&
		slurmKey.MatchString(start) && !strings.Contains(start, `"jobs"`)
}

// jsonNumber is a number, which releases from 23.02 may wrap in an object.
type jsonNumber int

func (n *jsonNumber) UnmarshalJSON(text []byte) error {
	var wrapped struct{ Number int }
	if json.Unmarshal(text, &wrapped) == nil {
		*n = jsonNumber(wrapped.Number)
		return nil
	}
	return json.Unmarshal(text, (*int)(n))
}

// jsonWords is a word or a list of them.
type jsonWords []string

func (w *jsonWords) UnmarshalJSON(text []byte) error {
	var word string
	if json.Unmarshal(text, &word) == nil {
		*w = jsonWords{word}
		return nil
	}
	return json.Unmarshal(text, (*[]string)(w))
}

type jsonNode struct {
	Name, Gres                    string
	Partitions, State             jsonWords
	CPUs, Sockets, Cores, Threads jsonNumber
	Flags                         jsonWords  `json:"state_flags"`
	Effective                     jsonNumber `json:"effective_cpus"`
	Allocated                     jsonNumber `json:"alloc_cpus"`
	Memory                        jsonNumber `json:"real_memory"`
	LastBusy                      jsonNumber `json:"last_busy"`
	ReasonChanged                 jsonNumber `json:"reason_changed_at"`
	Energy                        struct {
		Watts jsonNumber `json:"current_watts"`
	}
}

// readJSON reads sinfo --json up to release 22.05, and scontrol --json show nodes after it.
func (f *nodeFiles) readJSON(name string, text io.Reader) error {
	var answer struct {
		Nodes []jsonNode
		Sinfo json.RawMessage
	}
	if err := json.NewDecoder(io.LimitReader(text, maxJSONBytes)).Decode(&answer); err != nil {
		return fmt.Errorf("%s: not Slurm's JSON of nodes, of up to %d bytes: %w", name, maxJSONBytes, err)
	}
	if answer.Sinfo != nil {
		return fmt.Errorf("%s: this JSON of sinfo sums nodes up in groups; %s", name, nodesCommand)
	}
	for _, n := range answer.Nodes {
		s := sighting{
			name:       n.Name,
			partitions: strings.Join(n.Partitions, ","),
			generic:    n.Gres,
			state:      strings.Join(append(n.State, n.Flags...), "+"),
			cores:      int(cmp.Or(n.Effective, n.CPUs)),
			threads:    int(n.Threads),
			megabytes:  int(n.Memory),
		}
		if n.CPUs == n.Sockets*n.Cores { // Slurm hands out whole cores
			s.threads = 1
		}
		if since := max(n.LastBusy, n.ReasonChanged); since > 0 && since < 1<<32 {
			s.since = time.Unix(int64(since), 0).UTC()
		}
		s.reading = readingOf(int(n.Energy.Watts), int(n.Allocated), s.cores)
		if err := f.add(s); err != nil {
			return fmt.Errorf("%s: the node %s: %w", name, humantext.Quote(n.Name), err)
		}
	}
	return nil
}
