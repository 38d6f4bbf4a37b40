package bus

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// pulseKey names a key on a cluster, and otherwise a file whose time is the pulse, which costs no sync.
const pulseKey = "pulse"

// Pulse notes a time at which the loop could take events. An idle loop logs nothing, so the log
// alone cannot tell an outage from a quiet hour.
func (l *Log) Pulse(ctx context.Context, at time.Time) error {
	if err := l.secureReceipt(ctx); err != nil {
		return err
	}
	if l.Shared() {
		return l.writeShared(ctx, pulseKey, []byte(at.Format(time.RFC3339Nano)))
	}
	path := filepath.Join(l.embedded.folder, pulseKey)
	if err := os.Chtimes(path, at, at); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, at, at))
}

// LastPulse returns the latest pulse of any process, or the zero time.
func (l *Log) LastPulse(ctx context.Context) (time.Time, error) {
	if l.Shared() {
		value, _, err := l.readShared(ctx, pulseKey)
		if value == nil {
			return time.Time{}, err
		}
		last, _ := time.Parse(time.RFC3339Nano, string(value)) // a damaged pulse is as good as none
		return last, nil
	}
	info, err := os.Stat(filepath.Join(l.embedded.folder, pulseKey))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
