package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/sidecar"
)

type runFlags struct {
	rules, config, data, listen, logLevel string
	tls                                   sidecar.TLS
	nats                                  natsFlags
	only                                  []string
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run --data DIR",
		Short: "Run the loop as a service that takes events over HTTP",
		Long: "Take events at POST /v1/events, and serve what the rules decide at GET /v1/decisions.\n" +
			"Both need a bearer token: MAPEK_TOKEN, or else the one generated into DIR/token.\n" +
			"Actions are only observed until a config says `mode: act` and gives them an effector.",
		Example: "  mapek run --rules cpu.yaml --data state\n  mapek run --rules rules/ --config mapek.yaml --data /var/lib/mapek",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			service, err := flags.sidecar(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return service.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&flags.rules, "rules", "", "rule file or folder (default: the built-in energy rules)")
	cmd.Flags().StringVar(&flags.config, "config", "", "file that gives the mode and the effectors")
	cmd.Flags().StringVar(&flags.data, "data", "", "folder for the log, created if missing (required)")
	cmd.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:8470", "HOST:PORT to serve on; port 0 picks a free one")
	addTLSFlags(cmd, &flags.tls)
	cmd.Flags().StringVar(&flags.logLevel, "log-level", "info", "debug (every decision), info (actions), warn or error")
	cmd.Flags().StringSliceVar(&flags.only, "only", nil, "with --nats, the components of this process: monitor, analyzer, planner, executor")
	flags.nats.add(cmd)
	return cmd
}

func addTLSFlags(cmd *cobra.Command, files *sidecar.TLS) {
	cmd.Flags().StringVar(&files.Certificate, "tls-cert", "", "serve HTTPS with the certificate in this PEM file")
	cmd.Flags().StringVar(&files.Key, "tls-key", "", "the PEM file of that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (f *runFlags) sidecar(stderr io.Writer) (service *sidecar.Sidecar, err error) {
	switch {
	case f.data == "":
		return nil, errors.New("run needs --data, a folder to keep its log in")
	case !strings.Contains(f.listen, ":"):
		return nil, fmt.Errorf("--listen %q: give a host and a port, such as 127.0.0.1:8470", f.listen)
	}
	service = &sidecar.Sidecar{DataDir: f.data, Address: f.listen, TLS: f.tls, ConfigPath: f.config, Getenv: os.Getenv}
	service.RulesPath, service.Only = f.rules, f.only
	if service.NATS, err = f.nats.cluster(); err != nil {
		return nil, err
	}
	if service.Logger, err = newLogger(stderr, f.logLevel); err != nil {
		return nil, err
	}
	if service.Rules, err = loadRules(f.rules); err != nil {
		return nil, err
	}
	if f.config != "" {
		service.Config, err = config.Load(f.config)
	}
	return service, err
}

// newLogger writes for people on a terminal, and JSON Lines anywhere else.
func newLogger(stderr io.Writer, levelName string) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(levelName)
	if err != nil || level < zerolog.DebugLevel || level > zerolog.ErrorLevel {
		return zerolog.Nop(), fmt.Errorf("--log-level %q: use debug, info, warn or error", levelName)
	}
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	if isTerminal(stderr) {
		stderr = zerolog.ConsoleWriter{Out: stderr, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(stderr).Level(level).With().Timestamp().Logger(), nil
}
