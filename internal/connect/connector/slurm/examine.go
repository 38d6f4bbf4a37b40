package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	oldestRelease = "22.05"
	// noRight and noNode are the controller's words. It checks the right first.
	noRight, noNode = "Invalid user id", "Invalid node name"
	fixRights       = "run as root or SlurmUser, or make this user an administrator: sacctmgr modify user NAME set AdminLevel=Admin"
	fixSaving       = "switch nodes through Slurm's power saving, by giving this connector power_on and power_off"
	// stepSeconds is about how long a node is given to go off.
	stepSeconds = 300
	// shortSuspendSeconds is an idle time that the loop may well want to exceed.
	shortSuspendSeconds = 4 * 3600
)

// Examine implements [connector.Connector].
func (c *Cluster) Examine(ctx context.Context, _, actions []string) []connector.Finding {
	const fixReach = "start slurmctld and munge, and set conf or SLURM_CONF so that `scontrol ping` works for this user"
	ping, err := c.run(ctx, "scontrol", "ping")
	reach := connector.Finding{Check: "reach the controller", Detail: strings.TrimSpace(strings.SplitN(ping, "\n", 2)[0])}
	if !strings.Contains(ping, " UP") {
		reach.Fix = fixReach
		if reach.Detail == "" && err != nil {
			reach.Detail = err.Error()
		}
		return []connector.Finding{reach}
	}
	p, err := c.look(ctx)
	if err != nil {
		return []connector.Finding{reach, {
			Check: "read the nodes, jobs and reservations", Detail: err.Error(),
			Fix: "make sinfo and squeue work for this user, with Slurm " + oldestRelease + " or later",
		}}
	}
	findings := []connector.Finding{
		reach,
		flawed(connector.Finding{Check: "know this release", Detail: p.settings["SLURM_VERSION"]}, !p.settings.since(oldestRelease), "upgrade to Slurm "+oldestRelease+" or later"),
		{Check: "read the nodes, jobs and reservations", Detail: fmt.Sprintf("%d nodes, %d jobs", len(p.nodes), len(p.jobs))},
	}
	if private := p.settings["PrivateData"]; len(actions) > 0 || strings.Contains(private, "jobs") || strings.Contains(private, "reservations") {
		findings = append(findings, c.examineRights(ctx, len(actions) == 0))
	}
	switch {
	case slices.Contains(actions, knowledge.DoPowerOff) || slices.Contains(actions, knowledge.DoPowerOn):
		findings = append(findings, p.settings.examineSaving()...)
	case len(actions) > 0:
		findings = append(findings, p.settings.examineDraining()...)
		findings = append(findings, p.examineReservations(), p.examinePreemption(c.allowPreemption))
	}
	if unknown, err := p.settings.protect(p.byName); err != nil || len(unknown) > 0 {
		findings = append(findings, connector.Finding{
			Check: "respect SuspendExcNodes", Detail: fmt.Sprintf("%.200q names something other than nodes of a partition", p.settings["SuspendExcNodes"]),
			Fix: "if that is a NodeSet, list its nodes there or under safety.protected", Minor: err == nil,
		})
	}
	return findings
}

// examineRights updates a node that does not exist.
func (c *Cluster) examineRights(ctx context.Context, onlyToRead bool) connector.Finding {
	finding := connector.Finding{Check: "update nodes, and see private jobs and reservations", Minor: onlyToRead}
	if _, err := c.run(ctx, "scontrol", "update", "NodeName=mapek-doctor-no-such-node", "Comment=none"); err != nil && !says(err, noNode) {
		finding.Detail = err.Error()
		finding.Fix = fixRights
	}
	return finding
}

// examineSaving is for a loop that switches nodes through Slurm.
func (s settings) examineSaving() []connector.Finding {
	suspend := s.seconds("SuspendTime")
	return []connector.Finding{
		flawed(s.shown("have Slurm switch nodes", "SuspendProgram", "ResumeProgram", "SuspendTime"), !s.savesPower(),
			"set all three in slurm.conf, with a long time such as SuspendTime=86400, or give power_on and power_off to a BMC or another effector"),
		minor(flawed(s.shown("decide before Slurm does", "SuspendTime"), suspend > 0 && suspend < shortSuspendSeconds,
			"set SuspendTime=86400, or Slurm suspends the spare nodes that the loop keeps on")),
		minor(flawed(s.shown("see a node go off in time", "SuspendTimeout"), s.seconds("SuspendTimeout") > stepSeconds,
			"set safety.timeouts.power_off above SuspendTimeout")),
	}
}

// examineDraining is for a loop that drains nodes, and switches them by other means.
func (s settings) examineDraining() []connector.Finding {
	timeout := s.seconds("SlurmdTimeout")
	notice := flawed(s.shown("see a node go off in time", "SlurmdTimeout"), timeout == 0 || timeout > stepSeconds,
		fmt.Sprintf("set SlurmdTimeout from 1 to %d, or safety.timeouts.power_off above it", stepSeconds))
	notice.Minor = timeout > 0
	return []connector.Finding{
		flawed(s.shown("be alone in switching nodes", "SuspendTime"), s.savesPower(),
			"give this connector power_on and power_off, so that the loop works through Slurm's power saving, or set SuspendTime=INFINITE"),
		notice,
	}
}

// examineReservations fails if the site reserves nodes by count, since nothing shows what was asked for.
func (p *picture) examineReservations() connector.Finding {
	const check = "give each reservation all its nodes"
	var sizes []string
	for _, r := range p.countedReservations() {
		sizes = append(sizes, fmt.Sprintf("%s has %d of NodeCnt=%d", r.name, len(r.nodes), r.count))
	}
	if len(sizes) == 0 {
		return connector.Finding{Check: check, Detail: "none is by count; name the nodes of any that you make"}
	}
	const hazard = "Slurm silently lowers a NodeCnt to the nodes that are awake"
	return connector.Finding{
		Check:  check,
		Detail: fmt.Sprintf("%s: %.300s", hazard, strings.Join(sizes, ", ")),
		Fix: "check each size, and name the nodes of these and future reservations " +
			"(scontrol update ReservationName=NAME Nodes=LIST), or " + fixSaving,
	}
}

// examinePreemption fails since a job can be preempted while the nodes that would spare it are booting.
func (p *picture) examinePreemption(allowed bool) connector.Finding {
	finding := p.settings.shown("preempt no job while nodes sleep", "PreemptType")
	preempting := p.preemptingPartitions()
	if preempting == "" {
		return finding
	}
	finding.Detail += fmt.Sprintf(", and jobs in %.200s preempt others rather than wait for a drained node", preempting)
	return flawed(finding, !allowed, fixSaving+", or accept it with allow_preemption: true")
}

func (s settings) shown(check string, keys ...string) connector.Finding {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = key + "=" + s[key]
	}
	return connector.Finding{Check: check, Detail: strings.Join(values, ", ")}
}

func flawed(finding connector.Finding, isSo bool, fix string) connector.Finding {
	if isSo {
		finding.Fix = fix
	}
	return finding
}

func minor(finding connector.Finding) connector.Finding {
	finding.Minor = true
	return finding
}
