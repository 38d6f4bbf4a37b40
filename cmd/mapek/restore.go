package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/server/console"
)

const ownerHelp = "Run it as the data folder's owner: root is refused another user's folder."

func newRestoreCommand() *cobra.Command {
	var data string
	var nats natsFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "restore FILE {--data DIR | --nats URL [--data DIR]}",
		Short: "Make a log from a backup, in a new data folder or cell",
		Long: "Make a log from a file that `mapek backup` wrote. It never overwrites a log.\n" +
			"A backup of a data folder can go to a NATS cluster, and the other way round.\n" +
			"With both --nats and --data, the log goes to the cluster and the savings to the folder.\n" +
			ownerHelp,
		Example: "  runuser -u mapek -- mapek restore /var/tmp/monday.backup --data /var/lib/mapek\n  mapek restore monday.backup --nats tls://nats1:4222",
		Args:    oneArg("name a file from `mapek backup`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := nats.logAndFolder(data)
			if err != nil {
				return err
			}
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close() //nolint:errcheck // only read
			messages, err := bus.Restore(cmd.Context(), log, file, console.Files()...)
			if err != nil {
				return fmt.Errorf("restore %s: %w", args[0], err)
			}
			return printAnswer(cmd, asJSON, restored{messages})
		},
	}
	cmd.Flags().StringVar(&data, "data", "", "the data `folder` to restore into, created if missing")
	nats.add(cmd)
	nats.addReplicas(cmd)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

type restored struct {
	Messages uint64 `json:"messages"`
}

func (r restored) WriteText(w io.Writer) error {
	const caution = `The loop will know nothing of what came after the backup. It may carry out an order that has
been released since, or wake a host that has been drained since. It will not wake a host that
went to sleep since. Start it in observe mode, and look at mapek status before you let it act.`
	_, err := fmt.Fprintf(w, "restored %s\n%s\n", humantext.Count(r.Messages, "message"), caution)
	return err
}
