package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/textfile"
)

func newRestoreCommand() *cobra.Command {
	var data string
	var nats natsFlags
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Make a log from a backup, in a new data folder or cell",
		Long:    "Make a log from a file that `mapek backup` wrote. It never overwrites a log.\nA backup of a data folder can go to a NATS cluster, and the other way round.",
		Example: "  mapek restore monday.backup --data /var/lib/mapek\n  mapek restore monday.backup --nats tls://nats1:4222",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := nats.log(data)
			if err != nil {
				return err
			}
			file, err := os.Open(args[0])
			if err != nil {
				return textfile.Plainly(err)
			}
			defer file.Close() //nolint:errcheck // only read
			messages, err := bus.Restore(cmd.Context(), log, file)
			if err != nil {
				return fmt.Errorf("restore %s: %w", args[0], err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Restored %d messages.\n", messages)
			return nil
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "data folder to restore into, created if missing")
	nats.add(cmd)
	return cmd
}
