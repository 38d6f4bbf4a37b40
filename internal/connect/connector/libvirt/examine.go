package libvirt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// Examine implements [connector.Connector]. It cannot show that the daemons reach each other, since
// only a migration would.
func (c *Connector) Examine(ctx context.Context, _, _ []string) (findings []connector.Finding) {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	all := c.takeCensus(ctx)
	c.judgePlatforms(ctx, all)
	anyAnswers := slices.ContainsFunc(all.views, func(v *view) bool { return v.silent == nil })
	for _, v := range all.views {
		findings = append(findings, examineHost(ctx, v, anyAnswers))
	}
	if !anyAnswers {
		return findings
	}
	return slices.Concat(
		findings,
		examineIdentities(all),
		c.examineTransport(),
		c.examineGuests(all),
		c.examineRules(all),
	)
}

var loginFixes = map[transport]string{
	transportUnix: "start libvirtd or virtqemud, and add mapek's user to the group libvirt",
	transportTCP:  `start libvirtd-tcp.socket; it needs auth_tcp = "none", since SASL is not supported`,
	transportTLS: "start libvirtd-tls.socket with a certificate for this name, from the CA under `tls`, " +
		"and allow the client's in tls_allowed_dn_list",
	transportSSH: "add the host's key to known_hosts, authorize the key under `ssh`, add its user to the group libvirt, " +
		"and leave AllowStreamLocalForwarding and AllowTcpForwarding on in sshd",
}

func examineHost(ctx context.Context, v *view, anyAnswers bool) connector.Finding {
	finding := connector.Finding{Check: fmt.Sprintf("reach %s at %s", v.host.Name, v.host.Address)}
	if v.silent != nil {
		finding.Detail = v.silent.Error()
		finding.Fix = loginFixes[v.host.Address.Transport]
		if _, isUp := errors.AsType[loginError](v.silent); !isUp && !refusedByDaemon(v.silent) {
			finding.Fix = "nothing, if the host is switched off; otherwise " + finding.Fix
			finding.Minor = anyAnswers
		}
		return finding
	}
	defer endWith(ctx, v.daemon)()
	version, _ := v.daemon.ConnectGetLibVersion() // the host has just answered, and this is only shown
	var active int
	for _, g := range v.guests {
		if g.active() {
			active++
		}
	}
	finding.Detail = fmt.Sprintf("libvirt %d.%d.%d, %d running and %d stopped guests, which hold %d of %d MB",
		version/1e6, version/1e3%1e3, version%1e3, active, len(v.guests)-active, v.held(), v.capacity())
	if v.held() > v.capacity() {
		finding.Fix = "it is given no more guests; if you overcommit memory on purpose, raise its memory_mb"
		finding.Minor = true
	}
	return finding
}

func examineIdentities(all *census) (findings []connector.Finding) {
	owners := map[string]string{}
	for _, v := range all.views {
		if v.silent != nil {
			continue
		}
		if owner, taken := owners[v.machine.uuid]; taken {
			findings = append(findings, connector.Finding{
				Check:  "tell the hosts apart",
				Detail: fmt.Sprintf("%s and %s have the same UUID, so no guest moves between them", owner, v.host.Name),
				Fix:    "see that their URIs lead to two machines, and give each a host_uuid in libvirtd.conf",
				Hazard: true,
			})
		}
		owners[v.machine.uuid] = v.host.Name
	}
	return findings
}

func (c *Connector) examineTransport() []connector.Finding {
	if !c.settings.uses(transportTCP) {
		return nil
	}
	return []connector.Finding{{
		Check:  "keep others from the daemons",
		Detail: "over qemu+tcp, whoever reaches the port controls the host",
		Fix:    "use qemu+tls or qemu+ssh",
		Minor:  true,
	}}
}

var obstacleFixes = map[knowledge.Cause]string{
	knowledge.CauseLocalDisk: "if every host has that storage, list its folder or device under shared_paths; " +
		"otherwise these keep their hosts on",
	knowledge.CauseHostDevice:   "these keep their hosts on, so gather them on a few",
	knowledge.CauseTuned:        "remove the tuning where it is not needed; otherwise these keep their hosts on",
	knowledge.CauseSnapshots:    "delete the snapshots or checkpoints that you no longer need",
	knowledge.CauseOtherManager: "define them with virsh define, unless another program decides where they run",
	knowledge.CauseBusy:         "wait, or see virsh domjobinfo and virsh domstate --reason",
	knowledge.CauseRefused:      "mend what libvirt names",
}

// guestFindings gathers the guests that share a remedy, so that many guests make few findings.
type guestFindings map[connector.Finding][]string

func (t guestFindings) add(finding connector.Finding, g *guest, reason string) {
	t[finding] = append(
		t[finding],
		fmt.Sprintf("%s on %s (%s)", humantext.Quote(g.domain.Name), g.on.host.Name, reason),
	)
}

func (t guestFindings) findings() []connector.Finding {
	const shown = 3
	var findings []connector.Finding
	for finding, guests := range t {
		slices.Sort(guests)
		finding.Detail = humantext.Count(len(guests), "guest") + ": " +
			strings.Join(guests[:min(len(guests), shown)], ", ")
		if len(guests) > shown {
			finding.Detail += ", and more"
		}
		findings = append(findings, finding)
	}
	slices.SortFunc(findings, func(a, b connector.Finding) int { return strings.Compare(a.Check+a.Fix, b.Check+b.Fix) })
	return findings
}

func (c *Connector) examineGuests(all *census) []connector.Finding {
	found := guestFindings{}
	for _, v := range all.views {
		for _, g := range v.guests {
			if hasNote(g) && !g.migrating() {
				found.add(connector.Finding{
					Check: "finish interrupted moves", Minor: true,
					Fix: "run the loop in act mode while both hosts answer, and it restores their autostart",
				}, g, "from "+g.note.From+" to "+g.note.To)
			}
			if g.active() {
				c.examineRunning(g, all, found)
			} else {
				c.examineStopped(g, all, found)
			}
		}
	}
	return found.findings()
}

func (c *Connector) examineRunning(g *guest, all *census, found guestFindings) {
	if !all.isReported(g) {
		return
	}
	if twin := all.twin(g, all.isReported); twin != nil {
		found.add(connector.Finding{
			Check: "run each guest once", Hazard: true,
			Fix: "stop one copy at once, since two that share a disk destroy it; give a clone a UUID of its own",
		}, g, "also active on "+twin.on.host.Name)
	}
	mobility := c.mobilityOf(g)
	if len(mobility.obstacles) > 0 {
		first := mobility.obstacles[0]
		found.add(
			connector.Finding{Check: "move each guest", Fix: obstacleFixes[first.Cause], Minor: true},
			g,
			first.Reason,
		)
		return
	}
	for i, target := range all.views {
		if target.silent != nil || target == g.on {
			continue
		}
		reason := c.whyBarred(g, mobility.needs, target, c.watches[i].verdicts[g.platform], target.namesake(g))
		if reason != "" {
			found.add(connector.Finding{
				Check: "move each guest to any host", Minor: true,
				Fix: "give the hosts the same networks, pools and QEMU, and the guests a CPU model that all have " +
					"(virsh hypervisor-cpu-baseline)",
			}, g, "not to "+target.host.Name+", as "+reason)
			return
		}
	}
}

func (c *Connector) examineStopped(g *guest, all *census, found guestFindings) {
	twin := all.twin(g, func(other *guest) bool { return other.active() || other.autostart })
	if twin != nil && g.autostart {
		found.add(connector.Finding{
			Check: "start each guest once", Hazard: true, Minor: true,
			Fix: "run virsh autostart --disable for these copies; until then their hosts stay on",
		}, g, "has autostart, and is on "+twin.on.host.Name+" too")
	}
	if mobility := c.mobilityOf(g); twin == nil && len(mobility.obstacles) > 0 {
		found.add(connector.Finding{
			Check: "start stopped guests while their host sleeps", Minor: true,
			Fix: "wake the host to start one, or protect the guest to keep its host on",
		}, g, mobility.obstacles[0].Reason)
	}
}

// examineRules finds a name that selects no guest, since a slip there leaves a guest unprotected.
func (c *Connector) examineRules(all *census) (findings []connector.Finding) {
	for _, rule := range c.settings.Guests {
		for _, name := range rule.Guests.Names {
			alone := GuestRule{Guests: knowledge.Selector{Names: []string{name}}}
			if !slices.ContainsFunc(all.views, func(v *view) bool { return v.find(alone.picks) != nil }) {
				findings = append(findings, connector.Finding{
					Check:  "find the guests that the config names",
					Detail: "no host that answers has " + humantext.Quote(name),
					Fix:    "correct it under `guests`, unless that guest is yet to come",
					Minor:  true,
				})
			}
		}
	}
	return findings
}
