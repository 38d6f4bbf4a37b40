package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// A cluster is surveyed often, since work waits for the answer. Devices are many and slow.
const (
	defaultSurveyEvery   = 10 * time.Second
	defaultSurveyTimeout = 2 * time.Minute
	defaultDeviceTimeout = 20 * time.Second
)

// shutdownMargin is the part of a step that is kept for the calls around a shutdown, and a hard off.
const shutdownMargin = 30 * time.Second

// Connector is a cluster, or one kind of device, with the right to some actions.
type Connector struct {
	knowledge.Effector
	Settings connector.Settings
	// Surveys says that it reports the cluster's hosts and work.
	Surveys bool
	// Offers lists the actions that its kind can carry out.
	Offers []string
	// Hosts picks, by name, those that a device serves.
	Hosts knowledge.Selector
	// Every is the time between two surveys or readings, and Timeout bounds one.
	Every, Timeout time.Duration
}

// Schedules reports whether it places work by itself, so that a node must be cordoned.
func (c Connector) Schedules() bool { return slices.Contains(c.Offers, knowledge.DoCordon) }

type connectorEntry struct {
	Name    setting.Text       `yaml:"name,required"`
	Actions []setting.Text     `yaml:"actions"`
	Hosts   yamlfile.At[words] `yaml:"hosts"`
	Poll    pollEntry          `yaml:",inline"`
	Kinds   kinds              `yaml:",inline"`
}

// connectorsIn returns the connectors of a file, checked against the effectors and sensors of the config.
func connectorsIn(entries []connectorEntry, config *Config) (connectors []Connector) {
	names := map[string]bool{}
	for _, effector := range config.Effectors {
		names[effector.Name] = true
	}
	for _, sensor := range config.Sensors {
		names[sensor.Name] = true
	}
	var surveyor string
	for i := range entries {
		e := &entries[i]
		c := Connector{Settings: e.Kinds.checked(e.Name), Hosts: (&selectorEntry{Names: e.Hosts}).checked()}
		var kind connector.Description
		if c.Settings != nil {
			kind = c.Settings.Describe()
		}
		c.Surveys, c.Offers, c.Placement = kind.Surveys, kind.Offers, kind.Placement
		c.Name = uniqueName("connector", e.Name, names)
		c.Mode = config.Mode
		c.Actions = e.actions(kind.Offers, config.Effectors)
		if len(c.Hosts.Names) == 0 {
			c.Hosts.Names = kind.OnlyHosts
		}
		c.checkShutdownWait(kind.ShutdownWait, &config.Safety, e.Name.Place)
		if c.Surveys {
			e.checkSurveyor(surveyor, &config.Safety)
			surveyor = c.Name
			c.Every, c.Timeout = e.Poll.checked(defaultSurveyEvery, defaultSurveyTimeout)
		} else {
			c.Every, c.Timeout = e.Poll.checked(defaultEvery, defaultDeviceTimeout)
		}
		connectors = append(connectors, c)
	}
	return connectors
}

// checkSurveyor checks a connector that reports the cluster. earlier names another such connector before it in
// the file, or is "".
func (e *connectorEntry) checkSurveyor(earlier string, safety *knowledge.Safety) {
	if earlier != "" {
		e.Name.Place.Report("connector %q reports the cluster already, and one loop manages one cluster", earlier)
	}
	if !safety.Confirm {
		e.Name.Place.Report("a connector to a cluster needs safety.confirm, or a node could be given work while it shuts down")
	}
	if e.Hosts.Given {
		e.Hosts.Place.Report("a connector to a cluster reports all its nodes: " +
			"to keep the loop off some, use safety.protected or safety.modes")
	}
}

// checkShutdownWait reports a power_off that would time out while its device is still waiting.
func (c Connector) checkShutdownWait(wait time.Duration, safety *knowledge.Safety, at yamlfile.Place) {
	if wait == 0 || !slices.Contains(c.Actions, knowledge.DoPowerOff) {
		return
	}
	timeout := cmp.Or(safety.Timeouts[knowledge.DoPowerOff], knowledge.TimeAllowed(0)).Duration()
	needed := wait + shutdownMargin
	if needed > timeout {
		at.Report("power_off times out after %v, too soon for a shutdown_limit of %v: "+
			"set safety.timeouts.power_off to %v or more", timeout, wait, needed)
	}
}

// actions returns the checked actions of a connector. Several connectors may list the same action, which then
// goes to the first that serves its host.
func (e *connectorEntry) actions(offers []string, effectors []Effector) (actions []string) {
	for _, action := range e.Actions {
		owner := slices.IndexFunc(effectors, func(e Effector) bool { return slices.Contains(e.Actions, action.Value) })
		switch {
		case !action.OK || offers == nil || slices.Contains(actions, action.Value):
		case !slices.Contains(offers, action.Value):
			action.Place.Report("this connector has no action %.60q, only %s", action.Value, strings.Join(offers, ", "))
		case owner >= 0:
			action.Place.Report("action %q already goes to effector %q", action.Value, effectors[owner].Name)
		default:
			actions = append(actions, action.Value)
		}
	}
	if slices.Contains(actions, knowledge.DoCordon) && !slices.Contains(actions, knowledge.DoUncordon) {
		e.Name.Place.Report("connector %q may cordon but not uncordon, so it could never give a node back", e.Name.Value)
	}
	if slices.Contains(actions, knowledge.DoSoftCordon) && !slices.Contains(actions, knowledge.DoSoftUncordon) {
		e.Name.Place.Report("connector %q lists soft_cordon, and so needs soft_uncordon", e.Name.Value)
	}
	return actions
}
