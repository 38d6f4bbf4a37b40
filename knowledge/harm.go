package knowledge

import (
	"slices"
	"strings"
	"unicode"
)

// Harm is what the loop must assume of an action that no budget of hosts holds. It picks the
// action's default [ActionBudget].
type Harm string

// The kinds of harm.
const (
	// HarmNone has no default budget.
	HarmNone Harm = ""
	// HarmHost is that of any action on a known host, unless the action is harmless.
	HarmHost Harm = "host"
	// HarmDisruptive is that of an action on a known task, or of one that is known to interrupt its subject.
	HarmDisruptive Harm = "disruptive"
	// HarmUnknown is that of the rest.
	HarmUnknown Harm = "unknown"
)

// disruptiveWords mark an action as disruptive anywhere in its name, and messageWords mark it as
// harmless at either end. docs/reference/actions.md lists both.
var (
	disruptiveWords = strings.Fields(`bounce cordon cycle delete deploy destroy disable drain evict failover fence
		halt isolate kill patch poweroff powercycle purge quarantine reboot rebuild recreate recycle redeploy reimage
		reinstall reload remove replace reprovision reset restart rollback shutdown stop suspend terminate upgrade wipe`)
	messageWords = strings.Fields(`alert announce email incident mail message notification notify page report slack
		sms tell ticket warn`)
)

// HarmOf returns what is assumed of an action by itself, before its subject is known. A rule file
// can make an action disruptive, and only the limits can make one harmless.
func (v *View) HarmOf(action string) Harm {
	row := v.ActionType(action)
	switch {
	case action == "", row.Capacity == AddsHost, row.Capacity == RemovesHost:
		return HarmNone
	case row.Disrupts:
		return HarmDisruptive
	case slices.Contains(v.safety.Harmless, action):
		return HarmNone
	case row.Capacity == InterruptsTask, row.Effect == EffectCordoned:
		return HarmDisruptive
	case BuiltInAction(action).Subject == SubjectHost:
		return HarmNone // the other built-in actions leave a host in service
	}
	harm := harmByName(action)
	if effector, _ := v.EffectorFor(action); harm == HarmUnknown && effector.OnMachines {
		return HarmDisruptive
	}
	return harm
}

func harmByName(action string) Harm {
	words := wordsOf(action)
	switch {
	case len(words) == 0:
		return HarmUnknown
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains(disruptiveWords, word) }):
		return HarmDisruptive
	case slices.Contains(messageWords, words[0]), slices.Contains(messageWords, words[len(words)-1]):
		return HarmNone
	default:
		return HarmUnknown
	}
}

// wordsOf splits a name such as restart_vm, vm.restart or restartVM, and lowers its case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, letter := range name {
		if unicode.IsUpper(letter) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(letter))
		last = letter
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// StrategyRemote is the strategy whose steps come from another process. They are paced as a rule's own are.
const StrategyRemote = "remote"

// harmOfStep is [View.HarmOf] for a step, with its subject and its plan.
func (v *View) harmOfStep(plan *Plan, step *Step) Harm {
	if plan.isExemptFromDefaults(step.Do) {
		return HarmNone
	}
	harm := v.HarmOf(step.Do)
	onTask := v.Task(step.Subject) != nil
	switch {
	case harm == HarmNone, step.Waits():
		return HarmNone
	case harm == HarmUnknown && onTask && BuiltInAction(step.Do).Subject == SubjectTask:
		return HarmNone // it installs, starts or places the task
	case v.shrinksOf(plan)[step.ID] != "":
		return HarmNone // it leads to a switching off, and so has the pace of one
	case v.Host(step.Subject) != nil:
		return HarmHost
	case onTask, v.disrupts(plan, step.Subject):
		return HarmDisruptive
	default:
		return harm
	}
}

// disrupts reports whether a plan has a disruptive step on a subject. The steps around that one,
// such as taking the subject out of a load balancer, must then keep its pace.
func (v *View) disrupts(plan *Plan, subject string) bool {
	for i := range plan.Steps {
		if step := &plan.Steps[i]; step.Subject == subject && v.HarmOf(step.Do) == HarmDisruptive {
			return true
		}
	}
	return false
}

// isExemptFromDefaults reports whether a plan's steps with an action are free of the default budgets.
// A strategy in Go keeps to the budgets of hosts, and its moves are priced.
func (p *Plan) isExemptFromDefaults(action string) bool {
	return p.Strategy != "" && p.Strategy != StrategyRemote && BuiltInAction(action) != unknownAction
}
