package events

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func declared(eventType string) map[string]knowledge.Type {
	return map[string]map[string]knowledge.Type{
		"sample": {"cpu": knowledge.TypeNumber, "temp": knowledge.TypeNumber},
		"cpu":    {"value": knowledge.TypeNumber},
		"job":    {"user_name": knowledge.TypeString, "urgent": knowledge.TypeBool, "needs": knowledge.TypeJSON},
	}[eventType]
}

// writeFiles saves each text, in files named a, aa and so on.
func writeFiles(tb testing.TB, texts ...string) (paths []string) {
	tb.Helper()
	folder := tb.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(folder, strings.Repeat("a", i+1)))
		require.NoError(tb, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return paths
}

// reading is all that came of some files.
type reading struct {
	events        []knowledge.Event
	bad, warnings []string
	err           error
}

func read(tb testing.TB, texts ...string) reading {
	tb.Helper()
	return readPaths(tb, Options{}, writeFiles(tb, texts...)...)
}

func readPiped(tb testing.TB, text string) reading {
	tb.Helper()
	return readPaths(tb, Options{Stdin: strings.NewReader(text)}, Stdin)
}

// complete gives options the functions that a test has no use for.
func complete(options Options) Options {
	if options.Fields == nil {
		options.Fields = func(string) map[string]knowledge.Type { return nil }
	}
	if options.Check == nil {
		options.Check = func(*knowledge.Event) error { return nil }
	}
	if options.OnBadLine == nil {
		options.OnBadLine = func(BadLine) {}
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	return options
}

func readPaths(tb testing.TB, options Options, paths ...string) (r reading) {
	tb.Helper()
	short := func(message string) string {
		return strings.TrimPrefix(message, filepath.Dir(paths[0])+string(filepath.Separator))
	}
	options.Fields = declared
	options.OnBadLine = func(bad BadLine) { r.bad = append(r.bad, short(bad.Error())) }
	options.Warn = func(message string) { r.warnings = append(r.warnings, short(message)) }
	recording, err := Open(tb.Context(), paths, complete(options))
	if r.err = err; err != nil {
		return r
	}
	defer recording.Close()
	for recording.Next() {
		event := *recording.Event()
		event.Data = append(knowledge.Data(nil), event.Data...)
		r.events = append(r.events, event)
	}
	r.err = recording.Err()
	return r
}

func (r reading) subjects() (subjects []string) {
	for _, event := range r.events {
		subjects = append(subjects, event.Subject)
	}
	return subjects
}

// cpuLine is an event of a host, some seconds after noon.
func cpuLine(host string, seconds int) string {
	at := noon.Add(time.Duration(seconds) * time.Second).Format(time.RFC3339)
	return fmt.Sprintf(`{"type":"cpu","subject":%q,"time":%q,"data":{"value":12.5}}`+"\n", host, at)
}

func cpuEvent(host string, seconds int) knowledge.Event {
	return knowledge.Event{
		Type: "cpu", Subject: host, Time: noon.Add(time.Duration(seconds) * time.Second),
		Data: knowledge.Data{{Name: "value", Value: knowledge.Number(12.5)}},
	}
}

func gzipped(tb testing.TB, text string) string {
	tb.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	require.NoError(tb, err)
	require.NoError(tb, w.Close())
	return out.String()
}
