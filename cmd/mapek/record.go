package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

type recordCommand struct {
	loopFlags
	events, json bool
}

func newRecordCommand() *cobra.Command {
	var c recordCommand
	cmd := &cobra.Command{
		Use:   "record FILE --data DIR",
		Short: "Save a running loop's log for verify, or its events for replay",
		Long: `Save what a running loop still keeps of its log, for verify. With --events, save only the events,
each with the time that the log gave it, for replay, diff and explain.

FILE must be new or empty, since the log may no longer hold what an earlier recording has.
A FILE that ends in .gz is compressed, and - is standard output.`,
		Example: "  mapek record today.log.gz --data state\n  mapek record --events - --data state | mapek replay --rules new.yaml -",
		Args:    oneArg(`name the file to write, or "-" for standard output`),
		RunE:    c.run,
	}
	c.add(cmd)
	cmd.Flags().BoolVar(&c.events, "events", false, "save only the events")
	addJSONFlag(cmd, &c.json)
	return cmd
}

func (c *recordCommand) run(cmd *cobra.Command, args []string) error {
	if c.json && args[0] == "-" {
		return errors.New("--json needs a file to write, since it takes standard output itself")
	}
	if args[0] != "-" {
		if err := refuseOverwrite(cmd, []string{c.target.DataDir, c.target.CA}, args[0]); err != nil {
			return err
		}
		if err := checkUnused(args[0]); err != nil {
			return fmt.Errorf("%s was not written: %w", args[0], err)
		}
	}
	path := "/v1/recording"
	if c.events {
		path = "/v1/events"
	}
	body, err := c.open(cmd.Context(), path)
	if err != nil {
		return err
	}
	defer body.Close() //nolint:errcheck // only read
	if args[0] == "-" {
		_, err := io.Copy(cmd.OutOrStdout(), body)
		return err
	}
	saved := savedFile{File: args[0]}
	if err := saved.write(body); err != nil {
		return fmt.Errorf("%s was not written: %w", saved.File, textfile.Plainly(err))
	}
	return printAnswer(cmd, c.json, &saved)
}

// savedFile is what record or backup has written.
type savedFile struct {
	File string `json:"file"`
	// Bytes are counted before compression.
	Bytes int64 `json:"bytes"`
}

// checkUnused fails if something would be lost by putting a file at a path.
func checkUnused(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return textfile.Plainly(err)
	case !info.Mode().IsRegular():
		return errors.New("it is not a plain file; - is standard output")
	case info.Size() > 0:
		return errors.New("it exists already: name a new file, or delete this one first")
	default:
		return nil
	}
}

// write makes the file only once all of it has arrived.
func (r *savedFile) write(body io.Reader) error {
	placeIfUnused := func(draft, path string) error {
		if err := checkUnused(path); err != nil { // another command may have taken the name meanwhile
			return err
		}
		return os.Rename(draft, path)
	}
	return statefile.WriteWhole(r.File, placeIfUnused, func(draft *os.File) (err error) {
		if !strings.EqualFold(filepath.Ext(r.File), ".gz") {
			r.Bytes, err = io.Copy(draft, body)
			return err
		}
		packed := gzip.NewWriter(draft)
		r.Bytes, err = io.Copy(packed, body)
		return errors.Join(err, packed.Close())
	})
}

func (r *savedFile) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "wrote %d bytes to %s\n", r.Bytes, r.File)
	return err
}
