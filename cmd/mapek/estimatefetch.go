package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/tool/estimate/kubefetch"
	"github.com/mapek-project/mapek/internal/tool/estimate/promfetch"
	"github.com/mapek-project/mapek/internal/tool/estimate/slurmfetch"
)

// fetchFlags name the source that estimate fetches a history from, if any.
type fetchFlags struct {
	slurm, kubernetes   bool
	kubeconfig, context string
	prometheus          endpoint.HTTP
	query               string
	since, until        string
	save                string
	// from and to are what since and until say.
	from, to time.Time
}

func (f *fetchFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.slurm, "slurm", false, "fetch the history by running sacct and scontrol")
	flags.BoolVar(&f.kubernetes, "kubernetes", false,
		"fetch nodes, pods and budgets from the API server: as they are now, or with --prometheus, over time")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as for kubectl)")
	flags.StringVar(&f.context, "context", "", "the `name` of a context in it")
	flags.StringVar(
		&f.prometheus.URL.Text,
		"prometheus",
		"",
		"fetch the load of hosts from the Prometheus at this `URL`",
	)
	flags.StringVar(&f.query, "query", "",
		"the `PromQL` for that load, with --unit; with --kubernetes, label matchers that pick the cluster")
	flags.StringVar(&f.prometheus.Token.File, "prometheus-token-file", "", "a `file` with a bearer token for it")
	flags.StringVar(&f.prometheus.TLS.CA, "prometheus-ca", "", "a `file` with the certificate of its authority")
	flags.StringVar(&f.prometheus.TLS.Cert, "prometheus-cert", "", "a `file` with a client certificate for it")
	flags.StringVar(&f.prometheus.TLS.Key, "prometheus-key", "", "a `file` with that certificate's key")
	flags.StringVar(&f.since, "since", "", "fetch from this `time`, or this long ago (default: 30 days before --until)")
	flags.StringVar(&f.until, "until", "", "fetch up to this `time`, or this long ago (default: now)")
	flags.StringVar(&f.save, "save", "", "keep the fetched files in this new `folder`, which estimate and compare read")
}

func (f *fetchFlags) hasPrometheus() bool { return f.prometheus.URL != secret.Value{} }

func (f *fetchFlags) given() bool { return f.slurm || f.kubernetes || f.hasPrometheus() }

// inputs returns the files that a fetch reads.
func (f *fetchFlags) inputs() []string {
	tls := f.prometheus.TLS
	return []string{f.kubeconfig, f.prometheus.Token.File, tls.CA, tls.Cert, tls.Key}
}

// check refuses a flag that would have no effect, and reads the period.
func (f *fetchFlags) check(cmd *cobra.Command) (err error) {
	if cmd.Flag("prometheus").Changed && !f.hasPrometheus() {
		return errors.New("--prometheus is empty: give the URL, or leave the flag out")
	}
	if f.slurm && (f.kubernetes || f.hasPrometheus()) {
		return errors.New("--slurm goes with neither --kubernetes nor --prometheus: estimate one cluster at a time")
	}
	for _, need := range []struct {
		flags  []string
		source string
		met    bool
	}{
		{[]string{"kubeconfig", "context"}, "--kubernetes", f.kubernetes},
		{
			[]string{"query", "prometheus-token-file", "prometheus-ca", "prometheus-cert", "prometheus-key"},
			"--prometheus URL", f.hasPrometheus(),
		},
		{[]string{"since", "until"}, "--slurm or --prometheus URL", f.slurm || f.hasPrometheus()},
		{[]string{"save"}, "--slurm, --kubernetes or --prometheus URL", f.given()},
	} {
		for _, name := range need.flags {
			if cmd.Flag(name).Changed && !need.met {
				return fmt.Errorf("--%s needs %s", name, need.source)
			}
		}
	}
	f.from, f.to, err = parsePeriod(f.since, f.until, time.Now())
	return err
}

// folder returns where to put the fetched files, and how to be rid of them afterwards.
func (f *fetchFlags) folder() (path string, remove func(), err error) {
	if f.save == "" {
		path, err = os.MkdirTemp("", "mapek-history-")
		return path, func() { _ = os.RemoveAll(path) }, err
	}
	if entries, _ := os.ReadDir(f.save); len(entries) > 0 {
		return "", nil, fmt.Errorf("--save %s: the folder is not empty; name a new one", f.save)
	}
	return f.save, func() {}, os.MkdirAll(f.save, 0o700)
}

// withoutFolder takes the path of a temporary folder out of all that is said of the files in it.
func withoutFolder(folder string, parts []*simulation.Scenario, err error) ([]*simulation.Scenario, error) {
	shorten := strings.NewReplacer(folder+string(filepath.Separator), "the fetched ").Replace
	if err != nil {
		return nil, fmt.Errorf("%s\n--save keeps the fetched files", shorten(err.Error()))
	}
	for _, part := range parts {
		part.Reword(shorten)
	}
	return parts, nil
}

// fetch returns the paths of the files that it has written.
func (f *fetchFlags) fetch(ctx context.Context, folder string, stages *stageReporter) (paths []string, err error) {
	const stage = "fetching the history"
	stages.begin(stage)
	switch {
	case f.slurm:
		return slurmfetch.Fetch(ctx, folder, f.from, f.to, func(done, total int) {
			stages.reach(stage, float64(done)/float64(cmp.Or(total, 1)))
		})
	case f.kubernetes:
		options := kubefetch.Options{Kubeconfig: f.kubeconfig, Context: f.context, Selector: f.query}
		if f.hasPrometheus() {
			options.Prometheus, err = f.prometheus.Client()
			if err != nil {
				return nil, fmt.Errorf("--prometheus: %w", err)
			}
		}
		return kubefetch.Fetch(ctx, folder, f.from, f.to, options)
	default:
		return promfetch.Fetch(ctx, folder, f.from, f.to, promfetch.Options{Server: f.prometheus, Query: f.query})
	}
}
