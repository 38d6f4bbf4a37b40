package demo

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	clock        = "15:04"
	pictureEvery = 2 * time.Hour
	// ruleRepeats is how many plans of one rule are told in a moment. The rest are counted.
	ruleRepeats = 2
)

// narrator tells the log's highlights. It knows only what the log says, as any reader would.
type narrator struct {
	w     io.Writer
	hosts []cluster.Host
	view  *knowledge.View
	// causes says, for a symptom or request, how it came about.
	causes map[knowledge.ID]string

	moment time.Time
	told   map[string]int // plans of this moment, by rule
	untold int
	// minor counts, by rule, the plans that switch no host. Only the first are told.
	minor       map[string]int
	nextPicture time.Time
}

func newNarrator(w io.Writer, hosts []cluster.Host) *narrator {
	return &narrator{
		w: w, hosts: hosts, view: knowledge.NewView(),
		causes: map[knowledge.ID]string{}, told: map[string]int{}, minor: map[string]int{},
	}
}

func (n *narrator) tell(record knowledge.Record) error {
	if record.Time.After(n.moment) {
		n.endMoment()
		n.moment = record.Time
	}
	n.view.Apply(record)
	switch body := record.Body.(type) {
	case *knowledge.Symptom:
		n.causes[body.ID] = fmt.Sprintf("%s: symptom %s", body.Subject, body.Name)
	case *knowledge.Request:
		n.causes[body.ID] = n.causes[body.Cause] + " > request " + body.Name
	case *knowledge.Plan:
		if body.State == knowledge.Planned {
			n.tellPlan(body)
		}
	case *knowledge.Action:
		n.tellAction(body)
	}
	return nil
}

func (n *narrator) line(format string, args ...any) {
	fmt.Fprintf(n.w, "%s  %s\n", n.moment.Format(clock), fmt.Sprintf(format, args...))
}

// repeats counts one more line of a kind in this moment, and reports whether that is too many.
func (n *narrator) repeats(kind string) bool {
	n.told[kind]++
	if n.told[kind] > ruleRepeats {
		n.untold++
	}
	return n.told[kind] > ruleRepeats
}

func (n *narrator) tellPlan(plan *knowledge.Plan) {
	switches := slices.ContainsFunc(plan.Steps, func(step knowledge.Step) bool {
		return step.Do == knowledge.DoPowerOn || step.Do == knowledge.DoPowerOff
	})
	if !switches {
		n.minor[plan.Name]++
		if n.minor[plan.Name] > ruleRepeats {
			return
		}
	}
	tooMany := n.repeats(plan.Name)
	if tooMany {
		return
	}
	if plan.Name == planner.ReservePlan { // no rule asks for it, and nothing prices it
		n.line("reserve: %s > plan: wake %s", plan.Reason, plan.Subject)
		return
	}
	n.line("%s > plan: %s", n.causes[plan.Cause], plan.Prediction.Chosen.Summary)
}

func (n *narrator) tellAction(action *knowledge.Action) {
	state := map[string]string{knowledge.DoPowerOff: "asleep", knowledge.DoPowerOn: "awake"}[action.Name]
	if action.State != knowledge.Done || state == "" {
		return
	}
	tooMany := n.repeats(action.Name)
	if !tooMany {
		n.line("%s is %s", action.Subject, state)
	}
}

func (n *narrator) endMoment() {
	if n.untold > 0 {
		n.line("... and %d more like these", n.untold)
	}
	n.untold = 0
	clear(n.told)
	if _, sampled := n.view.Load(n.hosts[1].Name); sampled && !n.moment.Before(n.nextPicture) {
		n.nextPicture = n.moment.Truncate(pictureEvery).Add(pictureEvery)
		n.drawHosts()
	}
}

// drawHosts shows each running host as a bar of its load, and each other as a dot.
func (n *narrator) drawHosts() {
	bars := []rune("▁▂▃▄▅▆▇█")
	var picture strings.Builder
	var on int
	var watts knowledge.Watts
	for _, host := range n.hosts {
		if n.view.Host(host.Name).State != knowledge.HostOn {
			picture.WriteRune('·')
			continue
		}
		load, _ := n.view.Load(host.Name)
		picture.WriteRune(bars[min(int(load.Percent/100*float64(len(bars))), len(bars)-1)])
		on++
		watts += load.Watts
	}
	n.line("[%s] %d of %d hosts on, %.0f W", picture.String(), on, len(n.hosts), watts)
}
