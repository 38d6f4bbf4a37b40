package bmc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// mostExamined keeps an examination of a large cluster short, even if no BMC answers.
	mostExamined   = 64
	examinedAtOnce = 16
)

// examined is what one host's BMC showed.
type examined struct {
	host    string
	reading connector.Reading
	err     error
	// lacks says, by action, why it could not be carried out.
	lacks map[string]error
}

// Examine implements [connector.Connector]. Of many hosts it takes an even sample.
func (c *Connector) Examine(ctx context.Context, hosts, actions []string) []connector.Finding {
	const reach = "log in to the BMCs"
	if len(hosts) == 0 {
		return []connector.Finding{{Check: reach, Detail: "no host is known", Fix: "list hosts by their plain names under hosts, or add a scheduler"}}
	}
	picked := make([]string, min(len(hosts), mostExamined))
	for i := range picked {
		picked[i] = hosts[i*len(hosts)/len(picked)]
	}
	sample := connector.AskAll(picked, examinedAtOnce, func(host string) examined { return c.examine(ctx, host, actions) })

	findings := failures(reach, sample, func(e examined) error { return e.err })
	reached := slices.DeleteFunc(sample, func(e examined) bool { return e.err != nil })
	if len(reached) == 0 {
		return findings
	}
	findings = append(findings, connector.Finding{Check: reach, Detail: fmt.Sprintf("%d of %d hosts were read", len(reached), len(hosts))}, metering(reached))
	for _, action := range actions {
		failed := failures(action, reached, func(e examined) error { return e.lacks[action] })
		if len(failed) == 0 {
			failed = []connector.Finding{{Check: action, Detail: "offered by each BMC that was read; nothing was switched"}}
		}
		findings = append(findings, failed...)
	}
	return findings
}

func (c *Connector) examine(ctx context.Context, name string, actions []string) examined {
	needs := map[string][]Command{knowledge.DoPowerOn: {On}, knowledge.DoPowerOff: {Shutdown}}
	if c.settings.HardOff {
		needs[knowledge.DoPowerOff] = []Command{Shutdown, HardOff}
	}
	e := examined{host: name, lacks: map[string]error{}}
	e.reading, e.err = c.Read(ctx, name)
	if e.err != nil {
		return e
	}
	for _, action := range actions {
		e.lacks[action] = c.withSession(ctx, name, func(ctx context.Context, session *openSession) error {
			for _, command := range needs[action] {
				if err := session.Check(ctx, command); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return e
}

// failures returns a finding for each fix, which names its hosts and gives the first one's error.
func failures(check string, sample []examined, errorOf func(examined) error) (findings []connector.Finding) {
	hosts := map[string][]string{}
	for _, e := range sample {
		err := errorOf(e)
		if err == nil {
			continue
		}
		fix := "check the address, that the BMC is up with this protocol enabled, and that this machine can reach its network"
		if fault, ok := errors.AsType[*faultError](err); ok {
			fix = fault.fix
		}
		hosts[fix] = append(hosts[fix], e.host)
		if len(hosts[fix]) == 1 {
			findings = append(findings, connector.Finding{Check: check, Detail: err.Error(), Fix: fix})
		}
	}
	for i, f := range findings {
		findings[i].Detail = strings.Join(hosts[f.Fix], ", ") + ": " + f.Detail
	}
	return findings
}

func metering(reached []examined) connector.Finding {
	finding := connector.Finding{Check: "read the watts", Detail: fmt.Sprintf("%s draws %.0f W", reached[0].host, float64(reached[0].reading.Watts))}
	var without []string
	for _, e := range reached {
		if e.reading.Watts == 0 {
			without = append(without, e.host)
		}
	}
	if len(without) > 0 {
		finding.Detail = "none from " + strings.Join(without, ", ")
		finding.Minor = true
		finding.Fix = "describe these hosts under power_models: their savings will be modelled, not measured"
	}
	return finding
}
