package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/placeholder"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
)

// SSH is a script that is sent to a host, or a program of that host, which is run there for each action.
type SSH struct {
	Host placeholder.Text
	Port int
	User string
	Keys endpoint.SSHKeys
	// Script is a path. With no script, Args starts with a program.
	Script string
	Args   []placeholder.Text
	Env    []endpoint.Named
	// MayDisconnect takes a connection that ends while the script runs for success.
	MayDisconnect bool
}

type sshEntry struct {
	Host          setting.Text                 `yaml:"host,required"`
	Port          yamlfile.At[uint16]          `yaml:"port"`
	User          setting.Text                 `yaml:"user,required"`
	Key           setting.Secret               `yaml:"key,required"`
	Passphrase    setting.Secret               `yaml:"passphrase"`
	KnownHosts    setting.Text                 `yaml:"known_hosts,required"`
	Script        setting.Text                 `yaml:"script"`
	Run           yamlfile.At[[]setting.Text]  `yaml:"run"`
	Args          []setting.Text               `yaml:"args"`
	Env           yamlfile.Map[setting.Secret] `yaml:"env"`
	MayDisconnect bool                         `yaml:"may_disconnect"`
	Timeout       yamlfile.At[time.Duration]   `yaml:"timeout"`
}

func (e *sshEntry) checked() SSH {
	if host := setting.Filled("host", e.Host); strings.Contains(host, "@") || strings.Count(host, ":") == 1 {
		e.Host.Place.Report("host is a name or an address alone: user and port are keys of their own")
	}
	if strings.Contains(e.Script.Value, "\n") {
		e.Script.Place.Report("script is the path of a file")
	}
	return SSH{
		Host: setting.Template(e.Host),
		Port: cmp.Or(int(e.Port.Value), 22),
		User: setting.Filled("user", e.User),
		Keys: endpoint.SSHKeys{
			Key:        setting.SecretOnly("key", e.Key),
			Passphrase: setting.SecretOnly("passphrase", e.Passphrase),
			KnownHosts: setting.Path("known_hosts", e.KnownHosts),
		},
		Script:        setting.Path("script", e.Script),
		Args:          e.arguments(),
		Env:           setting.Variables(e.Env),
		MayDisconnect: e.MayDisconnect,
	}
}

func (e *sshEntry) arguments() []placeholder.Text {
	exactlyOne(e.Host.Place, "ssh", choice{"script", e.Script.Given}, choice{"run", e.Run.Given})
	if !e.Run.OK {
		return argumentsIn(e.Args)
	}
	if len(e.Args) > 0 {
		e.Run.Place.Report("args goes with script: list a program's arguments in run")
	}
	// The program is checked like a local one, but its path is the host's, and stays as it is written.
	program, written := (&setting.Program{Run: e.Run}).Check()
	if program.Path == "" {
		return nil
	}
	return append([]placeholder.Text{setting.Template(e.Run.Value[0])}, argumentsOf(program.Path, written)...)
}
