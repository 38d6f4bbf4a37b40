package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"

	"github.com/mapek-project/mapek/internal/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

var checkedActions = []string{
	knowledge.DoInstall, knowledge.DoStart, knowledge.DoStop, knowledge.DoDelete, knowledge.DoMigrate,
	knowledge.DoPowerOn, knowledge.DoPowerOff, knowledge.DoSetFrequency, knowledge.DoCordon, knowledge.DoUncordon,
}

// meantAction returns the built-in action that a name is a slip for, or "". Any name is valid,
// so only one that is very near counts: restart is not start.
func meantAction(name string) string {
	if slices.Contains(checkedActions, name) {
		return ""
	}
	bare := strings.NewReplacer("_", "", "-", "", " ", "").Replace
	for _, action := range slices.Backward(checkedActions) {
		distance := edlib.OSADamerauLevenshteinDistance(bare(strings.ToLower(name)), bare(action))
		if distance == 0 || distance == 1 && strings.Contains(action, "_") {
			return action
		}
	}
	return ""
}

// foreignTemplate matches a name of ours as other tools' templates would hold it.
var foreignTemplate = regexp.MustCompile(`(?:^|[^${])(\{\{? *[.$]?` + ourName + ` *\}\}?|\$` + ourName + `\b)`)

const ourName = `(subject|(?:data|params|labels|host|task)\.\w+)`

func (l *linter) checkSteps(r rule) {
	for _, step := range r.Get("steps").Items {
		if do := step.Get("do"); meantAction(do.Text) != "" {
			r.report(do.Place, "%q is not the built-in action %q, so it would skip that one's safety checks", do.Text, meantAction(do.Text))
		}
		texts := []*yamlfile.Node{step.Get("subject")}
		for _, argument := range step.Get("with").Entries {
			texts = append(texts, argument.Value)
		}
		for _, text := range texts {
			if at := foreignTemplate.FindStringSubmatchIndex(text.Text); at != nil {
				match := foreignTemplate.FindStringSubmatch(text.Text)
				r.report(text.Place.Inside(at[2]), "%s is sent as it stands: write ${%s} for its value", match[1], match[2]+match[3])
			}
		}
	}
}

var paramUse = regexp.MustCompile(`\bparams\b(?:\s*\??\.\s*([\pL\pN_]+))?`)

// checkParams warns of a param that nothing names, which someone would tune in vain.
func (l *linter) checkParams() {
	used := map[string]bool{}
	for _, document := range l.documents {
		noteParams(document, used)
	}
	if used[""] {
		return // one is picked by other means than a dot
	}
	for _, document := range l.documents {
		for _, param := range document.Get("params").Entries {
			if !used[param.Key] {
				message := fmt.Sprintf("no rule reads param %.60q, so changing it does nothing: use it as params.%.60[1]s, or remove it", param.Key)
				l.found = append(l.found, param.Place.Mistake(message))
			}
		}
	}
}

func noteParams(node *yamlfile.Node, used map[string]bool) {
	for _, use := range paramUse.FindAllStringSubmatch(node.Text, -1) {
		used[use[1]] = true
	}
	for _, item := range node.Items {
		noteParams(item, used)
	}
	for _, entry := range node.Entries {
		noteParams(entry.Value, used)
	}
}
