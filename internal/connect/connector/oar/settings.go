package oar

import (
	"cmp"
	"math"
	"net"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// Settings say how to reach an OAR server.
type Settings struct {
	// Programs is the folder of OAR's commands. If it is empty, they are looked for.
	Programs string
	// Conf is the path of oar.conf, which only an examination reads.
	Conf string
	// Server is the host and port of OAR's central daemon.
	Server string
	// NodePort answers on a node whose machine is up.
	NodePort int
	// WakeAhead is how long before its planned start a job holds its nodes.
	WakeAhead time.Duration
	// WakeForBestEffort counts best-effort jobs among those that wait.
	WakeForBestEffort bool
}

// DefaultSettings suit a loop on the server, with OAR as it is packaged.
func DefaultSettings() Settings {
	return Settings{Conf: "/etc/oar/oar.conf", Server: "localhost:6666", NodePort: 6667, WakeAhead: 10 * time.Minute}
}

// Describe implements [connector.Settings].
func (Settings) Describe() connector.Description {
	return connector.Description{Surveys: true, Offers: []string{knowledge.DoCordon, knowledge.DoUncordon}}
}

// Entry is the settings as they are written in a config file.
type Entry struct {
	Programs          setting.Text               `yaml:"programs"`
	Conf              setting.Text               `yaml:"conf"`
	Server            setting.Text               `yaml:"server"`
	NodePort          yamlfile.At[int]           `yaml:"node_port"`
	WakeAhead         yamlfile.At[time.Duration] `yaml:"wake_ahead"`
	WakeForBestEffort yamlfile.At[bool]          `yaml:"wake_for_best_effort"`
}

// Check implements [connector.Entry].
func (e Entry) Check() connector.Settings {
	s := DefaultSettings()
	s.Programs = setting.Path("programs", e.Programs)
	s.Conf = cmp.Or(setting.Path("conf", e.Conf), s.Conf)
	s.WakeForBestEffort = e.WakeForBestEffort.Value
	if e.Server.OK {
		s.Server = e.Server.Value
	}
	if _, port, err := net.SplitHostPort(s.Server); err != nil || port == "" {
		e.Server.Place.Report("server is a host and a port, as in localhost:6666")
	}
	if e.NodePort.OK {
		s.NodePort = e.NodePort.Value
	}
	if s.NodePort < 1 || s.NodePort > math.MaxUint16 {
		e.NodePort.Place.Report("node_port must be from 1 to %d", math.MaxUint16)
	}
	if e.WakeAhead.OK {
		s.WakeAhead = e.WakeAhead.Value
	}
	if s.WakeAhead < time.Minute || s.WakeAhead > 24*time.Hour {
		e.WakeAhead.Place.Report("wake_ahead must be from 1m to 24h, and should be longer than a boot")
	}
	return s
}
