package libvirt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// The connector's own labels.
const (
	// A task's labelName and labelUUID are those of its domain.
	labelName = "libvirt/name"
	labelUUID = "libvirt/uuid"
	// A host's labelStopped names the stopped guests that cannot leave it.
	labelStopped = "libvirt/stopped"
	// A host's labelKeptOn says why the connector has protected it.
	labelKeptOn = "libvirt/kept-on"
)

// report turns one census into a survey.
type report struct {
	*Connector
	*census
	// namesakes holds the guests of all hosts by name.
	namesakes map[string][]*guest
	// followed holds the demands of the guests that are reported, or wait on a silent host.
	followed map[lv.UUID]*demand
	// reported holds the names of the tasks so far.
	reported map[string]bool
	survey   connector.Survey
}

// Survey implements [connector.Surveyor]. It changes nothing on any host.
func (c *Connector) Survey(ctx context.Context) (*connector.Survey, error) {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	all := c.takeCensus(ctx)
	c.judgePlatforms(ctx, all)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := &report{
		Connector: c,
		census:    all,
		namesakes: make(map[string][]*guest, len(all.copies)),
		followed:  make(map[lv.UUID]*demand, len(all.copies)),
		reported:  make(map[string]bool, len(all.copies)),
	}
	for _, v := range all.views {
		for _, g := range v.guests {
			r.namesakes[g.domain.Name] = append(r.namesakes[g.domain.Name], g)
		}
	}
	for _, v := range all.views {
		r.addHost(v)
	}
	c.demands = r.followed
	return &r.survey, nil
}

// judgePlatforms has each host say which of the running guests' platforms it can run. One that fails
// meanwhile has no verdicts, and the check before a move asks it again.
func (c *Connector) judgePlatforms(ctx context.Context, all *census) {
	platforms := map[platform]bool{}
	for _, v := range all.views {
		for _, g := range v.guests {
			if g.active() && len(g.pins) == 0 {
				platforms[g.platform] = true
			}
		}
	}
	connector.AskAll(c.watches, len(c.watches), func(w *watch) error {
		if w.last.silent == nil {
			return w.judge(ctx, platforms)
		}
		return nil
	})
}

func (r *report) addHost(v *view) {
	node := connector.Node{Name: v.host.Name, Silent: v.silent, Labels: map[string]string{}}
	maps.Copy(node.Labels, v.host.Labels)
	if v.silent != nil {
		r.survey.Nodes = append(r.survey.Nodes, node)
		r.keepDemandsOn(v.host)
		return
	}
	node.State = knowledge.HostOn
	node.Cores = max(cmp.Or(v.host.Cores, v.machine.cores), 1)
	node.Memory = v.capacity()
	var load knowledge.MIPS
	var sampled, unsampled bool
	for _, g := range v.guests {
		if !r.isReported(g) || r.awaitsSilentSource(g) {
			continue
		}
		task := r.task(g)
		r.survey.Tasks = append(r.survey.Tasks, task)
		load += task.Usage
		sampled = sampled || !task.Unsampled
		unsampled = unsampled || task.Unsampled
	}
	// A guest that has just started counts from the next survey on, so a host with many short ones is not blind.
	node.Unsampled = unsampled && !sampled
	node.Percent = 100 * float64(load/knowledge.StandardCoreMIPS) / float64(node.Cores)
	r.labelStoppedGuests(v, node.Labels)
	r.survey.Nodes = append(r.survey.Nodes, node)
}

func (r *report) keepDemandsOn(host *Host) {
	for id, last := range r.demands {
		if last.host == host && r.followed[id] == nil {
			r.followed[id] = last
		}
	}
}

// awaitsSilentSource reports whether a copy is arriving from a silent host, on which the loop still has the guest.
func (r *report) awaitsSilentSource(g *guest) bool {
	last := r.demands[g.domain.UUID]
	return g.job.kind == jobIncoming && last != nil && r.isSilent(last.host)
}

func (r *report) task(g *guest) connector.Task {
	task := connector.Task{TaskFact: knowledge.TaskFact{
		Name:  g.task(),
		State: knowledge.TaskRunning,
		Host:  g.on.host.Name,
		Reservation: knowledge.Reservation{
			MIPS:   knowledge.MIPS(g.vcpus) * knowledge.StandardCoreMIPS,
			Cores:  g.vcpus,
			Memory: g.memory,
		},
		Labels:    map[string]string{labelName: g.domain.Name, labelUUID: formatUUID(g.domain.UUID)},
		Migration: r.migration(g),
	}}
	mobility := r.mobilityOf(g)
	if twin := r.twin(g, r.isReported); twin != nil {
		mobility.pin(knowledge.CauseBusy, "it is active on %s too", twin.on.host.Name)
	}
	// A second copy holds memory too, so it is a task of its own.
	if r.reported[task.Name] {
		task.Name += "@" + g.on.host.Name
		task.Unsampled = true
		mobility.pin(knowledge.CauseBusy, "another guest has its name and the start of its UUID")
	} else {
		task.Usage, task.Unsampled = r.usage(g)
	}
	r.reported[task.Name] = true
	r.labelTask(g, mobility, task.Labels)
	return task
}

func (r *report) usage(g *guest) (_ knowledge.MIPS, unsampled bool) {
	d := orZero(r.demands[g.domain.UUID])
	r.followed[g.domain.UUID] = d
	d.add(g, r.options.Every/2, r.window())
	return d.mips, !d.known
}

func (r *report) migration(g *guest) knowledge.Migration {
	if g.job.kind != jobOutgoing {
		return knowledge.Migration{}
	}
	migration := knowledge.Migration{Active: true, Copied: g.job.copied, Remaining: g.job.remaining}
	if target := r.twin(g, (*guest).holdsMemory); target != nil {
		migration.To = target.on.host.Name
	} else if g.note != nil {
		migration.To = g.note.To
	}
	return migration
}

func (r *report) labelTask(g *guest, mobility mobility, labels map[string]string) {
	protected, groups := g.marks(r.settings.Guests)
	if protected {
		labels[knowledge.LabelProtected] = "true"
	}
	if len(groups) > 0 {
		labels[knowledge.LabelApart] = strings.Join(groups, ",")
	}
	if len(mobility.obstacles) > 0 {
		labels[knowledge.LabelPinned] = mobility.obstacles[0].Reason
		labels[knowledge.LabelPinnedBy] = knowledge.PinnedBy(mobility.obstacles...)
		return
	}
	namesakes := slices.Concat(r.namesakes[g.domain.Name], r.copies[g.domain.UUID])
	for i, target := range r.views {
		if target.silent != nil || target == g.on {
			continue
		}
		var namesake *guest
		if at := slices.IndexFunc(namesakes, func(other *guest) bool { return other.on == target }); at >= 0 {
			namesake = namesakes[at]
		}
		reason := r.whyBarred(g, mobility.needs, target, r.watches[i].verdicts[g.platform], namesake)
		if reason != "" {
			labels[knowledge.LabelBarred+target.host.Name] = reason
		}
	}
}

// labelStoppedGuests tells where to find the guests that would sleep with a host, and keeps it on if one must.
func (r *report) labelStoppedGuests(v *view, labels map[string]string) {
	var staying []string
	for _, g := range v.guests {
		if g.active() {
			continue
		}
		if reason := r.whyKeepsOn(g, r.census); reason != "" {
			labels[knowledge.LabelProtected] = "true"
			labels[labelKeptOn] = max(labels[labelKeptOn], reason) // the same one, in whatever order they come
		}
		if !r.mayMigrate() || len(r.mobilityOf(g).obstacles) > 0 {
			staying = append(staying, g.domain.Name)
		}
	}
	if len(staying) > 0 {
		labels[labelStopped] = someOf(staying)
	}
}

// someOf sorts names, and lists the first few.
func someOf(names []string) string {
	const shown = 10
	slices.Sort(names)
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
