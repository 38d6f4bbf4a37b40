package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/server/sidecar"
	"github.com/mapek-project/mapek/loop"
)

// natsFlags name a log on a NATS cluster.
type natsFlags struct {
	url, cell string
	replicas  int
	given     func(flag string) bool
}

const defaultCell, defaultReplicas = "main", 3

func (f *natsFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "nats", "", "the `URLs` of a NATS cluster that holds the log, separated by commas; its credentials are in MAPEK_NATS_*")
	cmd.Flags().StringVar(&f.cell, "cell", defaultCell, "with --nats: the `name` that keeps this loop apart from others")
	f.replicas, f.given = defaultReplicas, cmd.Flags().Changed
}

// addReplicas is for the commands that may create a log.
func (f *natsFlags) addReplicas(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.replicas, "replicas", defaultReplicas, "with --nats: the `number` of copies that a new log gets; a single server gets 1")
}

func (f *natsFlags) cluster() (loop.NATS, error) {
	switch {
	case f.url == "" && (f.cell != defaultCell || f.replicas != defaultReplicas):
		return loop.NATS{}, errors.New("--cell and --replicas need --nats")
	case f.url == "":
		return loop.NATS{}, nil
	case f.replicas < 1 || f.replicas > 5:
		return loop.NATS{}, fmt.Errorf("--replicas %d: NATS keeps 1 to 5", f.replicas)
	}
	options, err := sidecar.NATSOptions()
	cluster := loop.NATS{URL: f.url, Cell: f.cell, Options: options}
	if f.given("replicas") { // otherwise the log settles it, by what it finds at the address
		cluster.Replicas = f.replicas
	}
	return cluster, err
}

// log returns the log that is in either a data folder or the cluster.
func (f *natsFlags) log(folder string) (bus.Options, error) {
	if folder != "" && f.url != "" {
		return bus.Options{}, errWhereIsTheLog
	}
	return f.logAndFolder(folder)
}

var errWhereIsTheLog = errors.New("say where the log is, with either --data or --nats")

// logAndFolder also takes a process's own folder beside a cluster.
func (f *natsFlags) logAndFolder(folder string) (bus.Options, error) {
	if folder == "" && f.url == "" {
		return bus.Options{}, errWhereIsTheLog
	}
	if err := statefile.CheckOwner(folder); err != nil {
		return bus.Options{}, err
	}
	cluster, err := f.cluster()
	return bus.Options{Folder: folder, Cluster: bus.Cluster(cluster)}, err
}
