package kubernetes_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/handback"
)

// BenchmarkHandBack lifts the marks of nodes that are up, so it leaves out the time that they take to boot.
func BenchmarkHandBack(b *testing.B) {
	const config = "{mode: act, connectors: [{name: c, actions: [cordon, uncordon], kubernetes: {}}]}"
	for _, count := range []int{10, 1000} {
		b.Run(fmt.Sprint(count, "_nodes"), func(b *testing.B) {
			run := handback.HandBack{Config: filepath.Join(b.TempDir(), "mapek.yaml"), Out: io.Discard}
			run.StopLoop = func(context.Context) error { return nil }
			require.NoError(b, os.WriteFile(run.Config, []byte(config), 0o600))
			s := newServer(b)
			s.standIn()
			for b.Loop() {
				for i := range count {
					s.put(node(fmt.Sprint("n", i), ourTaint))
				}
				require.NoError(b, run.Run(b.Context()))
			}
		})
	}
}
