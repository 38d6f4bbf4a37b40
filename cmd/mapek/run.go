package main

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/heaplimit"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/server/sidecar"
)

type runFlags struct {
	serverFlags
	rules, config, data string
	nats                natsFlags
	natsListen          string
	only                []string
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run --data DIR",
		Short: "Run the loop as a service",
		Long: "Run the loop on the sensors and connectors of a config, and on events sent to POST /v1/events.\n" +
			"The operator's page is at /, and what the rules decide is at GET /v1/decisions.\n" +
			"All of /v1 needs a bearer token: MAPEK_TOKEN, or else the one generated into DIR/token.\n" +
			"Actions are only observed until a config says `mode: act` and gives them an effector.",
		Example: "  mapek run --rules cpu.yaml --data state\n  runuser -u mapek -- mapek run --rules rules/ --config mapek.yaml --data /var/lib/mapek",
		Args:    cobra.MatchAll(noArgs, needsFlag("data", "a folder to keep its log in"), flags.check, flags.checkNATSListen),
		RunE: func(cmd *cobra.Command, _ []string) error {
			service, err := flags.sidecar(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			// The limit outlasts a signal, since the loop then takes its last snapshots.
			limited, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
			var limiting sync.WaitGroup
			limiting.Go(func() { heaplimit.Follow(limited) })
			defer limiting.Wait()
			defer stop()
			return service.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&flags.data, "data", "", "the data `folder`, created if missing (required)")
	addRulesFlag(cmd, &flags.rules, rulesUsage)
	cmd.Flags().StringVar(&flags.config, "config", "", "the config `file`: mode, safety limits, connectors, sensors and effectors")
	flags.add(cmd, "127.0.0.1:8470")
	cmd.Flags().StringVar(&flags.natsListen, "nats-listen", "",
		"open the embedded NATS server at this `address`, as HOST:PORT, with the tokens and TLS of --listen")
	flags.nats.add(cmd)
	flags.nats.addReplicas(cmd)
	cmd.Flags().StringSliceVar(&flags.only, "only", nil, "with --nats: run only these `components`, of monitor, analyzer, planner and executor")
	return cmd
}

func (f *runFlags) checkNATSListen(*cobra.Command, []string) error {
	switch {
	case f.natsListen == "":
		return nil
	case f.nats.url != "":
		return errors.New("--nats-listen opens the embedded server, and with --nats there is none: connect to the cluster")
	default:
		return checkAddress("--nats-listen", f.natsListen, "127.0.0.1:4222")
	}
}

func (f *runFlags) sidecar(stderr io.Writer) (service *sidecar.Sidecar, err error) {
	service = &sidecar.Sidecar{DataDir: f.data, Address: f.listen, TLS: f.tls, ConfigPath: f.config, Getenv: os.Getenv}
	service.RulesPath = f.rules
	service.Only = f.only
	service.NATSAddress = f.natsListen
	service.NATS, err = f.nats.cluster()
	if err != nil {
		return nil, err
	}
	service.Logger, err = newLogger(stderr, f.logLevel)
	if err != nil {
		return nil, err
	}
	service.Rules, err = loadRules(f.rules)
	if err != nil {
		return nil, err
	}
	if f.config != "" {
		service.Config, err = config.Load(f.config)
	}
	return service, err
}
