// Package placeholder puts an action's values into a config's text, such as "${subject}.bmc".
package placeholder

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

const withPrefix = "with."

var names = []string{"subject", "action", "id", "sequence", withPrefix + "NAME"}

// Text is fixed text with placeholders in it. The zero Text is empty.
type Text struct {
	// Each name follows the fixed text of its index, and rest follows them all.
	fixed, names []string
	rest         string
}

// Parse reads text in which ${NAME} is a placeholder, and $${ stands for ${.
func Parse(text string) (Text, error) {
	var t Text
	for {
		before, after, found := strings.Cut(text, "${")
		t.rest += before
		if !found {
			return t, nil
		}
		if strings.HasSuffix(before, "$") {
			t.rest, text = t.rest+"{", after
			continue
		}
		name, after, closed := strings.Cut(after, "}")
		if !closed {
			return Text{}, errors.New("${ has no closing }")
		}
		name = strings.TrimSpace(name)
		if _, err := value(name, new(knowledge.Action)); errors.Is(err, errUnknown) {
			return Text{}, fmt.Errorf("%w %.60q%s", err, name, suggest.For(name, names))
		}
		t.fixed = append(t.fixed, t.rest)
		t.names = append(t.names, name)
		t.rest = ""
		text = after
	}
}

// Prefix returns the text before the first placeholder, and whether there is one.
func (t Text) Prefix() (prefix string, varies bool) {
	if len(t.names) == 0 {
		return t.rest, false
	}
	return t.fixed[0], true
}

// Fill returns the text for an action. Each value passes through escape, unless that is nil.
func (t Text) Fill(action *knowledge.Action, escape func(string) string) (string, error) {
	var filled strings.Builder
	for i, name := range t.names {
		text, err := value(name, action)
		if err != nil {
			return "", err
		}
		if escape != nil {
			text = escape(text)
		}
		filled.WriteString(t.fixed[i])
		filled.WriteString(text)
	}
	return filled.String() + t.rest, nil
}

var errUnknown = errors.New("unknown placeholder")

func value(name string, action *knowledge.Action) (string, error) {
	switch name {
	case "subject":
		return action.Subject, nil
	case "action":
		return action.Name, nil
	case "id":
		return string(action.ID), nil
	case "sequence":
		return strconv.FormatUint(action.Sequence, 10), nil
	}
	field, isField := strings.CutPrefix(name, withPrefix)
	if !isField || field == "" {
		return "", errUnknown
	}
	if given := action.With.Get(field); given.Known() {
		return given.String(), nil
	}
	return "", fmt.Errorf("the effector needs %s, which the action does not have", name)
}
