package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/textfile"
)

func newBackupCommand() *cobra.Command {
	var data string
	var nats natsFlags
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Copy a loop's log, snapshots and decisions to a new file",
		Long:    "Copy all that a loop has stored to a new file, for `mapek restore`.\nThe loop of a data folder must be stopped. One on a NATS cluster may go on running.",
		Example: "  mapek backup monday.backup --data /var/lib/mapek\n  mapek backup monday.backup --nats tls://nats1:4222",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := nats.log(data)
			if err != nil {
				return err
			}
			file, err := os.OpenFile(args[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return textfile.Plainly(err)
			}
			err = bus.Backup(cmd.Context(), log, file)
			if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
				return errors.Join(err, os.Remove(args[0]))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", args[0])
			return nil
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "data folder of a loop that is stopped")
	nats.add(cmd)
	return cmd
}
