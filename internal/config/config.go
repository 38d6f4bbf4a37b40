// Package config reads the sidecar's config file, which says what the loop may do and by what means.
package config

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/hint"
	"github.com/mapek-project/mapek/internal/textfile"
	"github.com/mapek-project/mapek/internal/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

const defaultTimeout = 30 * time.Second

// Config is a checked config file.
type Config struct {
	Mode      knowledge.Mode
	Effectors []Effector
}

// Effector is a right to some actions, in the config's mode, and where they are sent.
type Effector struct {
	knowledge.Effector
	Webhook Webhook
}

// Webhook is an address that actions are posted to.
type Webhook struct {
	// URL may hold a secret. It must not reach a log or a message.
	URL string
	// Timeout bounds the wait for the answer to one call.
	Timeout time.Duration
}

type file struct {
	Mode      yamlfile.At[string] `yaml:"mode"`
	Effectors []effectorEntry     `yaml:"effectors"`
}

type effectorEntry struct {
	Name    yamlfile.At[string]                `yaml:"name,required"`
	Actions yamlfile.At[[]yamlfile.At[string]] `yaml:"actions,required"`
	Webhook webhookEntry                       `yaml:"webhook,required"`
}

type webhookEntry struct {
	URL     yamlfile.At[string]        `yaml:"url,required"`
	Timeout yamlfile.At[time.Duration] `yaml:"timeout"`
}

// Load reads a config file. Its error lists every mistake, each with its place.
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(name string, text []byte) (*Config, error) {
	var written file
	document, _ := yamlfile.Decode(name, text, &written) // its mistakes are returned with those found below
	config := &Config{Mode: mode(written.Mode)}
	names, owners := map[string]bool{}, map[string]string{}
	for _, entry := range written.Effectors {
		if name := entry.Name; name.OK && (name.Value == "" || names[name.Value]) {
			name.Place.Report("effector %q: each needs a name of its own", name.Value)
		}
		names[entry.Name.Value] = true
		config.Effectors = append(config.Effectors, Effector{
			Effector: knowledge.Effector{Name: entry.Name.Value, Actions: entry.actions(owners), Mode: config.Mode},
			Webhook:  entry.Webhook.checked(),
		})
	}
	if mistakes := document.Mistakes(); len(mistakes) > 0 {
		return nil, withoutAddresses(mistakes)
	}
	return config, nil
}

var addressText = regexp.MustCompile(`://[^"\s]+`)

// withoutAddresses keeps a webhook's secret out of the message about a line that it stands on.
func withoutAddresses(mistakes yamlfile.Mistakes) yamlfile.Mistakes {
	for i := range mistakes {
		mistakes[i].Message = addressText.ReplaceAllString(mistakes[i].Message, "://...")
		mistakes[i].SourceLine = addressText.ReplaceAllString(mistakes[i].SourceLine, "://...")
	}
	return mistakes
}

func mode(written yamlfile.At[string]) knowledge.Mode {
	switch mode := knowledge.Mode(strings.ToLower(written.Value)); {
	case !written.OK:
	case mode == knowledge.ModeObserve, mode == knowledge.ModeAct:
		return mode
	case mode == "approve":
		written.Place.Report("mode approve is not available yet: use observe or act")
	default:
		written.Place.Report("unknown mode %q%s", written.Value, hint.For(written.Value, []string{"observe", "act"}))
	}
	return knowledge.ModeObserve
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

func (w *webhookEntry) checked() Webhook {
	address, err := url.Parse(w.URL.Value)
	if w.URL.OK && (err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https")) {
		w.URL.Place.Report("url must be an address that starts with http:// or https://")
	}
	if w.Timeout.OK && w.Timeout.Value <= 0 {
		w.Timeout.Place.Report("timeout must be longer than 0")
	}
	return Webhook{URL: w.URL.Value, Timeout: cmp.Or(w.Timeout.Value, defaultTimeout)}
}
