package inventory

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/knowledge"
)

// leastGap keeps a burst of actions from becoming a burst of surveys, and many readings from becoming as many reports.
const leastGap = 250 * time.Millisecond

// Inspect calls look with the loop's knowledge base, once the loop has started.
type Inspect func(ctx context.Context, look func(*knowledge.View)) error

type submit = func([]knowledge.Event) error

// Join ties the inventory to a loop that has yet to start, and returns the sensors through which the connectors report.
func (inv *Inventory) Join(inspect Inspect) (followers []sensors.Follower) {
	inv.inspect = inspect
	for _, m := range inv.members {
		f := sensors.Follower{Name: m.Name, Every: m.Every, Nudges: m.wakeups, Rest: inv.forget}
		switch link := m.link.(type) {
		case connector.Surveyor:
			f.Turn = inv.followSurveyor
			f.Rest = func() { link.Close(); inv.forget() }
		case connector.Meter:
			f.Turn = (&round{inventory: inv, member: m, meter: link}).turn
		default:
			continue
		}
		followers = append(followers, f)
	}
	return followers
}

// forget drops all that has been seen and told, which another process may outdate.
func (inv *Inventory) forget() {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.picture = newPicture()
	inv.certain.Clear()
}

// review compares the picture with the knowledge base, and drops what the inventory holds on hosts that
// are in neither that nor the scheduler nor the config.
func (inv *Inventory) review(view *knowledge.View) {
	inv.picture.compare(view, time.Now())
	if follower, follows := inv.surveyor.(connector.DrainFollower); follows {
		follower.FollowDrains(view)
	}
	if inv.migratesLive() {
		inv.picture.followMoves(view)
	}
	named := map[string]bool{}
	for _, m := range inv.members {
		for _, name := range m.named() {
			named[name] = true
		}
	}
	maps.DeleteFunc(inv.picture.hosts, func(name string, record *hostRecord) bool {
		return record.listed == 0 && !named[name] && view.Host(name) == nil
	})
	inv.certain.Range(func(name, _ any) bool {
		if view.Host(name.(string)) == nil {
			inv.certain.Delete(name)
		}
		return true
	})
}

var errNoNodes = errors.New("the scheduler lists no nodes, which is taken for a failure and not for an empty cluster")

func (inv *Inventory) survey(ctx context.Context) (*connector.Survey, error) {
	ctx, cancel := inv.surveyorMember.withTimeout(ctx)
	defer cancel()
	survey, err := inv.surveyor.Survey(ctx)
	if err == nil && len(survey.Nodes) == 0 {
		return nil, errNoNodes
	}
	return survey, err
}

func (inv *Inventory) followSurveyor(ctx context.Context, submit submit) error {
	rested := time.After(min(leastGap, inv.surveyorMember.Every))
	defer func() {
		select {
		case <-rested:
		case <-ctx.Done():
		}
	}()
	survey, err := inv.survey(ctx)
	if err == nil {
		defer inv.mend(ctx) // after the report, and without the lock
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if err != nil {
		inv.picture.nodes = nil // a meter's reading must not bring an old state back
		return err
	}
	if err := inv.inspect(ctx, inv.review); err != nil {
		return err
	}
	return inv.tell(submit, inv.reportSurvey(survey, time.Now()))
}

func (inv *Inventory) mend(ctx context.Context) {
	if mender, mends := inv.surveyor.(connector.Mender); mends && inv.surveyorMember.Mode.Acts() {
		ctx, cancel := inv.surveyorMember.withTimeout(ctx)
		defer cancel()
		mender.Mend(ctx)
	}
}

// tell stores events. If that fails, nobody knows which of them the loop has, so all are told again.
func (inv *Inventory) tell(submit submit, events []knowledge.Event) error {
	err := submit(events)
	if err != nil {
		inv.picture = newPicture()
	}
	return err
}

// Nodes returns the cluster's, as they are now. It is nil if no connector surveys it.
func (inv *Inventory) Nodes(ctx context.Context) ([]connector.Node, error) {
	if inv.surveyor == nil {
		return nil, nil
	}
	survey, err := inv.survey(ctx)
	if err != nil {
		return nil, err
	}
	return survey.Nodes, nil
}
