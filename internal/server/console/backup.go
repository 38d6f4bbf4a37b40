package console

import (
	"context"
	"io"
)

// Backup writes the loop's log with the console's own files, while the loop goes on.
func (c *Console) Backup(ctx context.Context, w io.Writer) error {
	// A full disk is a good reason to want a backup. The files are then as the last write left them, as
	// after a crash, and the loop has warned of that.
	_ = c.KeepSavings()
	return c.live.Backup(ctx, w, Files()...)
}
