// Package slurm connects the loop to Slurm, through sinfo, squeue and scontrol.
//
// It reads their text output. Their JSON differs between releases, and shows an empty cluster
// when the controller is down.
package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// maxAnswerMiB bounds what one command may print. A million jobs take about half of it.
const maxAnswerMiB = 256

// Cluster implements [connector.Scheduler].
type Cluster struct {
	connector.Drains
	// run returns what one of Slurm's commands prints.
	run             func(ctx context.Context, program string, args ...string) (string, error)
	reservationLead time.Duration
	allowPreemption bool
	logger          zerolog.Logger
	// switches says that nodes go off through Slurm's own power saving.
	switches bool
	// resuming holds, by name, the earlier [state] of each node that is being uncordoned.
	resuming sync.Map
	// cuts holds, by name, the time of each recent power_off. A restart may lose it.
	cuts sync.Map

	mu sync.Mutex
	// waits is only a refinement of the next survey, which a restart may lose.
	waits map[string]wait
	// regrowUntil holds, by the name and size of each reservation by count, until when nodes stay on
	// for it to be enlarged. After a restart they are judged anew.
	regrowUntil map[string]time.Time
}

// Open checks that the programs are there. The actions are those that the connector has the right to.
func (s Settings) Open(options connector.Options) (connector.Connector, error) {
	for _, program := range []string{"sinfo", "squeue", "scontrol"} {
		if err := (endpoint.Program{Path: filepath.Join(s.Programs, program)}).Check(); err != nil {
			return nil, fmt.Errorf("%w; install Slurm's commands, or give their folder as programs", err)
		}
	}
	if s.Conf != "" {
		if _, err := os.Stat(s.Conf); err != nil {
			return nil, err
		}
	}
	env := Environment(s.Conf)
	run := func(ctx context.Context, name string, args ...string) (string, error) {
		out := connector.Answer{LimitMiB: maxAnswerMiB}
		program := endpoint.Program{Path: filepath.Join(s.Programs, name)}
		err := program.Run(ctx, new(secret.Keeper), endpoint.Run{Args: args, Env: env, Stdout: &out})
		err = cmp.Or(out.Err, err)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return string(out.Text), err
	}
	return &Cluster{
		run:             run,
		reservationLead: s.ReservationLead,
		allowPreemption: s.AllowPreemption,
		logger:          options.Logger,
		switches:        slices.Contains(options.Actions, knowledge.DoPowerOff),
	}, nil
}

// Environment pins the formats. A program inherits none of the variables, such as SINFO_PARTITION
// or SQUEUE_USERS, that would hide a part of the cluster.
func Environment(conf string) []string {
	env := []string{"LC_ALL=C", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0"}
	for _, name := range []string{"SLURM_CONF", "SLURM_CONF_SERVER", "LD_LIBRARY_PATH"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	if conf != "" {
		env = append(env, "SLURM_CONF="+conf)
	}
	return env
}

// Close implements [connector.Scheduler]. No command outlives its survey.
func (*Cluster) Close() {}
