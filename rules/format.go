package rules

import "github.com/mapek-project/mapek/internal/yamlfile"

// These types are the format of a rule file: a key that is not here is a mistake.

type (
	text = yamlfile.At[string]
	// span is a duration. It is text until it is compiled, since it may be ${params.x}.
	span      = yamlfile.At[string]
	arguments = yamlfile.At[yamlfile.Map[yamlfile.Node]]
)

type fileFormat struct {
	Version  text                             `yaml:"version"`
	Params   yamlfile.Map[yamlfile.Node]      `yaml:"params"`
	Events   yamlfile.Map[yamlfile.Map[text]] `yaml:"events"`
	Symptoms []yamlfile.At[symptomFormat]     `yaml:"symptoms"`
	Requests []yamlfile.At[requestFormat]     `yaml:"requests"`
	Plans    []yamlfile.At[planFormat]        `yaml:"plans"`
}

type ruleFormat struct {
	Name        text   `yaml:"name,required"`
	Description string `yaml:"description"`
	On          text   `yaml:"on,required"`
	When        text   `yaml:"when"`
}

type symptomFormat struct {
	ruleFormat `yaml:",inline"`
	For        span `yaml:"for"`
	Clear      text `yaml:"clear"`
	StaleAfter span `yaml:"stale_after"`
	Absent     span `yaml:"absent"`
}

type requestFormat struct {
	ruleFormat `yaml:",inline"`
	Cooldown   span `yaml:"cooldown"`
	Repeat     span `yaml:"repeat"`
}

type planFormat struct {
	ruleFormat `yaml:",inline"`
	Steps      yamlfile.At[[]stepFormat] `yaml:"steps"`
	Strategy   text                      `yaml:"strategy"`
	Goal       text                      `yaml:"goal"`
	With       arguments                 `yaml:"with"`
}

type stepFormat struct {
	Do      text                `yaml:"do,required"`
	Name    text                `yaml:"name"`
	Subject text                `yaml:"subject"`
	With    arguments           `yaml:"with"`
	After   yamlfile.At[[]text] `yaml:"after"`
	Timeout span                `yaml:"timeout"`
}
