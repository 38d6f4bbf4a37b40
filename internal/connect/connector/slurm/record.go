package slurm

import (
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// parseRecords calls visit with each line that begins with a key, which names the record.
// Other lines continue a comment or a reason.
func parseRecords(text, key string, visit func(slurmtext.Record) error) error {
	if !strings.HasPrefix(text, key+"=") || !strings.HasSuffix(text, "\n") {
		return errCut
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, key+"=") {
			continue
		}
		r := slurmtext.Record(line)
		if err := visit(r); err != nil {
			return fmt.Errorf("%s=%.100s: %w", key, r.Value(key), err)
		}
	}
	return nil
}
