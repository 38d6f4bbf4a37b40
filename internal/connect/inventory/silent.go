package inventory

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// surveysUntilFailed is for how many times between two surveys a running host may be silent before it
// counts as failed. That outlasts a restart of its daemon.
const surveysUntilFailed = 12

// ownLabels begins the labels that mean something to the loop.
const ownLabels = "mapek/"

// standIn returns a silent host as a scheduler would report it: with what is known of it, and down.
// It has no state while it is too early to tell.
func (inv *Inventory) standIn(record *hostRecord, silent *connector.Node, now time.Time) *connector.Node {
	if record.silence == nil {
		record.silence = &silence{since: now, cause: silent.Silent}
	}
	node := &connector.Node{
		Name: silent.Name, Silent: silent.Silent, State: inv.stateOfSilent(record, silent.Name, now),
		Cores: silent.Cores, Memory: silent.Memory, Labels: map[string]string{}, Unsampled: true,
	}
	if known := record.known; known != nil {
		if known.Hardware != nil && node.Cores == 0 {
			node.Cores = known.Hardware.Cores
		}
		if known.Hardware != nil && node.Memory == 0 {
			node.Memory = known.Hardware.Memory
		}
		node.Capacity = known.Capacity
		maps.Copy(node.Labels, known.Labels)
		// Those come from the config, which may have changed, or are worked out for each report.
		maps.DeleteFunc(node.Labels, func(name, _ string) bool { return strings.HasPrefix(name, ownLabels) })
	}
	maps.Copy(node.Labels, silent.Labels)
	return node
}

// silence is a run of surveys that a host has not answered.
type silence struct {
	since time.Time
	// cause is the first, so that the host's labels stay the same.
	cause error
}

func (inv *Inventory) stateOfSilent(record *hostRecord, name string, now time.Time) knowledge.HostState {
	before, power := record.fact.State, inv.reading(record).Power
	brief := now.Sub(record.silence.since) < surveysUntilFailed*inv.surveyorMember.Every
	switch {
	case inv.awaitsPower(record, name):
		return ""
	case record.asleep && !record.busy:
		return knowledge.HostOff
	case brief && power != knowledge.HostOff && (before == "" || before == knowledge.HostOn):
		return before
	default:
		return knowledge.HostFailed
	}
}

// uncertainty returns the value of [knowledge.LabelUncertain] for a host in some state, or "".
func (inv *Inventory) uncertainty(record *hostRecord, name string, state knowledge.HostState) string {
	_, certain := inv.certain.Load(name)
	switch {
	case record.silence != nil && (state == knowledge.HostOn || state == knowledge.HostFailed):
		return fmt.Sprintf("it does not answer (%.200v)", record.silence.cause)
	case state == knowledge.HostOn && record.doubted && !certain && !inv.surveyorMember.Schedules():
		return "it may be shutting down, though its power_off failed" // a scheduler's node keeps its cordon
	default:
		return ""
	}
}

// isSilent reports whether a host gave no answer in the last survey.
func (p *picture) isSilent(host string) bool {
	return p.nodes[host] != nil && p.nodes[host].Silent != nil
}

// keepUnseen decides about a task that the survey lacks. It stays if a silent host may have it, and
// then what is to be told of it is returned, if anything.
func (p *picture) keepUnseen(name string, record *taskRecord) (news *knowledge.TaskFact, stays bool) {
	host := record.fact.Host
	switch {
	case p.isSilent(host):
		if !record.fact.Migration.Active || p.hosts[host].fact.State != knowledge.HostFailed {
			return nil, true
		}
	case p.isSilent(record.target):
		host = record.target // it has left its source
	default:
		return nil, false
	}
	record.fact.Host = host
	record.fact.Migration = knowledge.Migration{}
	return &knowledge.TaskFact{Name: name, State: knowledge.TaskRunning, Host: host}, true
}

// withBarsOfSilent returns a task's labels, with the bars that it had for the hosts which cannot be asked.
func (p *picture) withBarsOfSilent(labels, earlier map[string]string) map[string]string {
	var kept map[string]string
	for name, reason := range earlier {
		if host, bars := strings.CutPrefix(name, knowledge.LabelBarred); bars && p.isSilent(host) {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = reason
		}
	}
	if kept == nil {
		return labels
	}
	maps.Copy(kept, labels)
	return kept
}
