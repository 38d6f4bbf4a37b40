package rules

import "github.com/mapek-project/mapek/internal/yamlfile"

// These types are the format of a rule file: a key that is not here is a mistake.

type (
	text = yamlfile.At[string]
	// span is a duration. It is text until it is compiled, since it may be ${params.x}.
	span = yamlfile.At[string]
	// names is one name, or a list of them.
	names     = yamlfile.Node
	arguments = yamlfile.At[yamlfile.Map[yamlfile.Node]]
)

type fileFormat struct {
	Include   []text                                    `yaml:"include"`
	Version   text                                      `yaml:"version"`
	Params    yamlfile.Map[yamlfile.Node]               `yaml:"params"`
	Events    yamlfile.Map[yamlfile.Map[text]]          `yaml:"events"`
	Tables    yamlfile.Map[yamlfile.Node]               `yaml:"tables"`
	Topology  yamlfile.Map[yamlfile.Map[string]]        `yaml:"topology"`
	Relations yamlfile.Map[yamlfile.Map[names]]         `yaml:"relations"`
	Goals     yamlfile.Map[yamlfile.Map[yamlfile.Node]] `yaml:"goals"`
	Policies  []yamlfile.At[policyFormat]               `yaml:"policies"`
	Normalize []yamlfile.At[normalizeFormat]            `yaml:"normalize"`
	Filters   []yamlfile.At[ruleFormat]                 `yaml:"filters"`
	Masks     []yamlfile.At[maskFormat]                 `yaml:"masks"`
	Merges    []yamlfile.At[mergeFormat]                `yaml:"merges"`
	Groups    []yamlfile.At[groupFormat]                `yaml:"groups"`
	Symptoms  []yamlfile.At[symptomFormat]              `yaml:"symptoms"`
	Requests  []yamlfile.At[requestFormat]              `yaml:"requests"`
	Plans     []yamlfile.At[planFormat]                 `yaml:"plans"`
}

type ruleFormat struct {
	Name        text   `yaml:"name,required"`
	Description string `yaml:"description"`
	On          text   `yaml:"on,required"`
	When        text   `yaml:"when"`
}

type policyFormat struct {
	Name        text                        `yaml:"name,required"`
	Description string                      `yaml:"description"`
	Goal        text                        `yaml:"goal"`
	Priority    int                         `yaml:"priority"`
	Limits      yamlfile.Map[yamlfile.Node] `yaml:"limits"`
}

type normalizeFormat struct {
	ruleFormat `yaml:",inline"`
	Type       text      `yaml:"type"`
	Subject    text      `yaml:"subject"`
	Data       arguments `yaml:"data"`
}

type maskFormat struct {
	ruleFormat `yaml:",inline"`
	Through    names `yaml:"through"`
	Own        bool  `yaml:"own"`
}

type mergeFormat struct {
	ruleFormat `yaml:",inline"`
	Within     span `yaml:"within,required"`
}

type groupFormat struct {
	ruleFormat `yaml:",inline"`
	By         text               `yaml:"by,required"`
	Every      span               `yaml:"every"`
	StaleAfter span               `yaml:"stale_after"`
	Data       yamlfile.Map[text] `yaml:"data"`
}

type symptomFormat struct {
	ruleFormat `yaml:",inline"`
	For        span `yaml:"for"`
	Clear      text `yaml:"clear"`
	StaleAfter span `yaml:"stale_after"`
	Absent     span `yaml:"absent"`
	OneOff     bool `yaml:"one_off"`
}

type requestFormat struct {
	ruleFormat `yaml:",inline"`
	Cooldown   span  `yaml:"cooldown"`
	Repeat     span  `yaml:"repeat"`
	Together   names `yaml:"together"`
	After      names `yaml:"after"`
	Without    names `yaml:"without"`
	Within     span  `yaml:"within"`
	Wait       span  `yaml:"wait"`
	By         text  `yaml:"by"`
	AtLeast    text  `yaml:"at_least"`
	Priority   int   `yaml:"priority"`
	Conflicts  names `yaml:"conflicts"`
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
