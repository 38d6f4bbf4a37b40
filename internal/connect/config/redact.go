package config

import (
	"regexp"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
)

var (
	addressText = regexp.MustCompile(`://[^"\s]+`)
	// Each of these ends in text that may be a secret, put where none belongs.
	misshapen  = regexp.MustCompile(`^((?:headers|env) must be .*), not ".*`)
	secretLine = regexp.MustCompile(`(?i)((?:url|token|pass|secret|key|auth|cookie|headers|env)[\w-]*["']?\s*[:=]).*`)
)

// withoutSecrets keeps a secret out of the message about a line that it stands on.
func withoutSecrets(mistakes yamlfile.Mistakes) yamlfile.Mistakes {
	for i, m := range mistakes {
		mistakes[i].Message = misshapen.ReplaceAllString(withoutAddresses(m.Message), "$1")
		mistakes[i].SourceLine = secretLine.ReplaceAllString(withoutAddresses(m.SourceLine), "$1 ...")
	}
	return mistakes
}

func withoutAddresses(text string) string { return addressText.ReplaceAllString(text, "://...") }
