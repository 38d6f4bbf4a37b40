package loop

import (
	"context"
	"io"
)

// Backup writes what `mapek restore` reads: the log with its snapshots, the archive of decisions, and those
// of the named files that the data folder has. The loop goes on meanwhile. It fails with [ErrDamaged] for
// a damaged log.
func (l *Live) Backup(ctx context.Context, w io.Writer, files ...string) error {
	if err := l.log.Check(ctx); err != nil {
		return l.noteDamage(err)
	}
	return l.noteDamage(l.log.BackupWithFiles(ctx, w, l.options.DataDir, files))
}
