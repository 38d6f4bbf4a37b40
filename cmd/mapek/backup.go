package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
)

type backupCommand struct {
	running loopFlags
	nats    natsFlags
	json    bool
}

func newBackupCommand() *cobra.Command {
	var c backupCommand
	cmd := &cobra.Command{
		Use:   "backup FILE {--data DIR | --server ADDRESS | --nats URL}",
		Short: "Copy a loop's log, snapshots and decisions to a new file",
		Long: "Copy all that a loop has stored to a new file, for `mapek restore`. The loop may be running.\n" +
			"A FILE of - is standard output. With --nats, the backup lacks the savings.\n" +
			"If the loop is stopped, run it as the data folder's owner: root is refused another user's folder.",
		Example: "  runuser -u mapek -- mapek backup /var/tmp/monday.backup --data /var/lib/mapek\n" +
			"  mapek backup monday.backup --server mapek.example.org:8470\n" +
			"  mapek backup monday.backup --nats tls://nats1:4222",
		Args: oneArg(`name the file to write, or "-" for standard output`),
		RunE: c.run,
	}
	c.running.add(cmd)
	c.nats.add(cmd)
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *backupCommand) run(cmd *cobra.Command, args []string) error {
	path := args[0]
	if c.running.given() == (c.nats.url != "") {
		return errors.New("say where the log is, with one of --data, --server and --nats")
	}
	if path == "-" {
		return c.print(cmd)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = c.write(cmd.Context(), file)
	size, seekErr := file.Seek(0, io.SeekCurrent)
	err = errors.Join(err, seekErr, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return printAnswer(cmd, c.json, &savedFile{path, size})
}

func (c *backupCommand) print(cmd *cobra.Command) error {
	if c.json {
		return errors.New("--json needs a file to write, since it takes standard output itself")
	}
	if isTerminal(cmd.OutOrStdout()) {
		return errors.New("a backup is not text: name a file, or redirect standard output")
	}
	return c.write(cmd.Context(), cmd.OutOrStdout())
}

// write asks a running loop for the backup, or else reads the log itself.
func (c *backupCommand) write(ctx context.Context, w io.Writer) error {
	if _, err := c.nats.cluster(); err != nil {
		return err
	}
	// A folder's lock is asked before its address, which another loop may have taken since a crash.
	folder := c.running.target.DataDir
	if c.running.target.Server != "" || folder != "" && bus.InUse(folder) {
		return c.download(ctx, w)
	}
	log, err := c.nats.log(folder)
	if err != nil {
		return err
	}
	err = bus.Backup(ctx, log, w, console.Files()...)
	if errors.Is(err, bus.ErrNoLog) {
		// A process whose log is on a cluster has only its own files in its folder.
		if _, addressErr := client.AddressIn(folder); addressErr == nil {
			return c.download(ctx, w)
		}
	}
	return err
}

func (c *backupCommand) download(ctx context.Context, w io.Writer) error {
	body, err := c.running.open(ctx, "/v1/backup")
	if err != nil {
		return err
	}
	defer body.Close() //nolint:errcheck // only read
	return bus.CopyBackup(w, body)
}
