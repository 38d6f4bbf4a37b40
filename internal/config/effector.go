package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/endpoint"
	"github.com/mapek-project/mapek/internal/placeholder"
	"github.com/mapek-project/mapek/internal/secret"
	"github.com/mapek-project/mapek/internal/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

const defaultTimeout = 30 * time.Second

// Effector is a right to some actions, in the config's mode, and where they are sent.
type Effector struct {
	knowledge.Effector
	Means Means
	// Timeout bounds one call.
	Timeout time.Duration
}

// Means is a [Webhook], a [Request], a [Command] or an [SSH].
type Means interface{ means() }

func (Webhook) means() {}
func (Request) means() {}
func (Command) means() {}
func (SSH) means()     {}

// Webhook is an address that actions are posted to.
type Webhook struct{ endpoint.HTTP }

// Request is a NATS subject on which a service answers actions.
type Request struct {
	endpoint.NATS
	Subject placeholder.Text
}

// Command is a local program that is run for each action.
type Command struct {
	endpoint.Program
	Args []placeholder.Text
}

// SSH is a script that is sent to a host, or a program of that host, which is run there for each action.
type SSH struct {
	Host            placeholder.Text
	Port            int
	User            string
	Key, Passphrase secret.Value
	// KnownHosts and Script are paths. With no script, Args starts with a program.
	KnownHosts, Script string
	Args               []placeholder.Text
	Env                []endpoint.Named
	// MayDisconnect takes a connection that ends while the script runs for success.
	MayDisconnect bool
}

type effectorEntry struct {
	Name    textAt                `yaml:"name,required"`
	Actions yamlfile.At[[]textAt] `yaml:"actions,required"`
	Webhook yamlfile.At[struct {
		HTTP    httpEntry                  `yaml:",inline"`
		Timeout yamlfile.At[time.Duration] `yaml:"timeout"`
	}] `yaml:"webhook"`
	NATS    yamlfile.At[requestEntry] `yaml:"nats"`
	Command yamlfile.At[commandEntry] `yaml:"command"`
	SSH     yamlfile.At[sshEntry]     `yaml:"ssh"`

	ObserveOnly yamlfile.At[bool] `yaml:"observe_only"`
}

func effectorsIn(entries []effectorEntry, mode knowledge.Mode) []Effector {
	var effectors []Effector
	names, owners := map[string]bool{}, map[string]string{}
	for i := range entries {
		e := &entries[i]
		right := knowledge.Effector{Name: uniqueName("effector", e.Name, names), Actions: e.actions(owners), Mode: mode}
		means, timeout := e.meansIn(mode)
		effectors = append(effectors, Effector{Effector: right, Means: means, Timeout: timeoutIn(timeout, defaultTimeout)})
	}
	return effectors
}

// actions checks the list, and notes in owners which effector has each action.
func (e *effectorEntry) actions(owners map[string]string) []string {
	if e.Actions.OK && len(e.Actions.Value) == 0 {
		e.Actions.Place.Report("effector %q lists no actions", e.Name.Value)
	}
	var actions []string
	for _, action := range e.Actions.Value {
		switch owner, taken := owners[action.Value]; {
		case !action.OK:
		case action.Value == "":
			action.Place.Report("an action needs a name")
		case taken:
			action.Place.Report("action %q already goes to effector %q, and can go to only one", action.Value, owner)
		default:
			owners[action.Value] = e.Name.Value
			actions = append(actions, action.Value)
		}
	}
	return actions
}

func (e *effectorEntry) means() (means Means, timeout yamlfile.At[time.Duration]) {
	exactlyOne(e.Name.Place, fmt.Sprintf("effector %q", e.Name.Value),
		choice{"webhook", e.Webhook.Given}, choice{"nats", e.NATS.Given}, choice{"command", e.Command.Given}, choice{"ssh", e.SSH.Given})
	switch {
	case e.Webhook.OK:
		return Webhook{e.Webhook.Value.HTTP.checked()}, e.Webhook.Value.Timeout
	case e.NATS.OK:
		return e.NATS.Value.checked(), e.NATS.Value.Timeout
	case e.Command.OK:
		return e.Command.Value.checked(), e.Command.Value.Timeout
	case e.SSH.OK:
		return e.SSH.Value.checked(), e.SSH.Value.Timeout
	default:
		return nil, timeout
	}
}

type requestEntry struct {
	NATS    natsEntry                  `yaml:",inline"`
	Subject textAt                     `yaml:"subject,required"`
	Timeout yamlfile.At[time.Duration] `yaml:"timeout"`
}

func (e *requestEntry) checked() Request {
	if subject := e.Subject.Value; e.Subject.OK && (!natsSubject.MatchString(subject) || strings.ContainsAny(subject, "*>")) {
		e.Subject.Place.Report("subject must be words with dots between them, and no spaces or wildcards")
	}
	return Request{NATS: e.NATS.checked(), Subject: templateIn(e.Subject)}
}

type commandEntry struct {
	Program programEntry               `yaml:",inline"`
	Timeout yamlfile.At[time.Duration] `yaml:"timeout"`
}

// codeFollows matches the words of a command up to one that a shell would run as code.
var codeFollows = regexp.MustCompile(`(^| )(ba|da|k|z|a)?sh( \S+)* -[a-z]*c( --?[a-z]*)*$`)

func (e *commandEntry) checked() Command {
	program, written := e.Program.checked()
	return Command{Program: program, Args: argumentsOf(program.Path, written)}
}

func argumentsOf(program string, written []textAt) []placeholder.Text {
	args, before := argumentsIn(written), filepath.Base(program)
	for i, arg := range args {
		if _, varies := arg.Prefix(); varies && codeFollows.MatchString(before) {
			written[i].Place.Report(`a shell would run an event's text as code: write "$MAPEK_SUBJECT" or "$MAPEK_WITH_NAME" here`)
		}
		before += " " + filepath.Base(written[i].Value)
	}
	return args
}

type sshEntry struct {
	Host          textAt                     `yaml:"host,required"`
	Port          yamlfile.At[uint16]        `yaml:"port"`
	User          textAt                     `yaml:"user,required"`
	Key           secretAt                   `yaml:"key,required"`
	Passphrase    secretAt                   `yaml:"passphrase"`
	KnownHosts    textAt                     `yaml:"known_hosts,required"`
	Script        textAt                     `yaml:"script"`
	Run           yamlfile.At[[]textAt]      `yaml:"run"`
	Args          []textAt                   `yaml:"args"`
	Env           yamlfile.Map[secretAt]     `yaml:"env"`
	MayDisconnect bool                       `yaml:"may_disconnect"`
	Timeout       yamlfile.At[time.Duration] `yaml:"timeout"`
}

func (e *sshEntry) checked() SSH {
	if host := filled("host", e.Host); strings.Contains(host, "@") || strings.Count(host, ":") == 1 {
		e.Host.Place.Report("host is a name or an address alone: user and port are keys of their own")
	}
	if strings.Contains(e.Script.Value, "\n") {
		e.Script.Place.Report("script is the path of a file")
	}
	return SSH{
		Host: templateIn(e.Host), Port: cmp.Or(int(e.Port.Value), 22), User: filled("user", e.User),
		Key: secretOnly("key", e.Key), Passphrase: secretOnly("passphrase", e.Passphrase),
		KnownHosts: pathIn("known_hosts", e.KnownHosts), Script: pathIn("script", e.Script),
		Args: e.arguments(), Env: variablesIn(e.Env), MayDisconnect: e.MayDisconnect,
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
	program, written := (&programEntry{Run: e.Run}).checked()
	if program.Path == "" {
		return nil
	}
	return append([]placeholder.Text{templateIn(e.Run.Value[0])}, argumentsOf(program.Path, written)...)
}

func templateIn(written textAt) placeholder.Text {
	template, err := placeholder.Parse(written.Value)
	if err != nil {
		written.Place.Report("%v", err)
	}
	return template
}

func argumentsIn(written []textAt) []placeholder.Text {
	var args []placeholder.Text
	for _, arg := range written {
		template := templateIn(arg)
		if prefix, varies := template.Prefix(); varies && strings.HasPrefix(prefix, "-") && !strings.Contains(prefix, "=") {
			arg.Place.Report("an event's text could choose the option here: make the value an argument of its own, or write --name=${...}")
		}
		args = append(args, template)
	}
	return args
}
