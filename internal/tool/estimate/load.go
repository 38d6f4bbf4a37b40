package estimate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
)

const kindsRead = "; the kinds of history that are read:" + simulation.HistoryKinds + `
  a loop        the file that mapek record writes, without --events`

// Load reads the files of one history. Only a recording can have several parts.
func Load(ctx context.Context, paths []string, settings simulation.Settings) ([]*simulation.Scenario, error) {
	at := slices.IndexFunc(paths, isPipe)
	if at < 0 {
		return loadFiles(ctx, paths, settings)
	}
	// A file's kind is told from its start, and a pipe can be read only once.
	copied, err := os.CreateTemp("", "mapek-history-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied.Name()) //nolint:errcheck // a temporary file
	err = textfile.With(paths[at], func(text io.Reader) error {
		_, err := io.Copy(copied, text)
		return err
	})
	if err := errors.Join(err, copied.Close()); err != nil {
		return nil, fmt.Errorf("reading %s: %w", paths[at], err)
	}
	rename := strings.NewReplacer(copied.Name(), paths[at]).Replace
	parts, err := Load(ctx, slices.Replace(slices.Clone(paths), at, at+1, copied.Name()), settings)
	if err != nil {
		return nil, errors.New(rename(err.Error()))
	}
	for _, part := range parts {
		part.Reword(rename)
	}
	return parts, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func loadFiles(ctx context.Context, paths []string, settings simulation.Settings) ([]*simulation.Scenario, error) {
	settings.Tariff.Repeat = true
	if at := slices.IndexFunc(paths, isRecording); at >= 0 {
		if len(paths) > 1 || settings.Cluster != "" {
			return nil, fmt.Errorf("%s is a loop's recording, which describes its own hosts and work: "+
				"give it alone, without --cluster", paths[at])
		}
		return loadRecording(ctx, paths[at], settings)
	}
	if at := slices.IndexFunc(paths, holdsEvents); at >= 0 {
		return nil, fmt.Errorf("%s holds events, which are for mapek replay and make no history%s",
			paths[at], kindsRead)
	}
	settings.RealHistory = true
	settings.Strategies = []string{batchProfile.strategy} // a list of jobs that suits two kinds is a batch log
	scenario, err := simulation.LoadHistory(paths, settings)
	if unknown, ok := errors.AsType[*simulation.UnknownKindError](err); ok {
		return nil, errors.New(unknown.Reason + kindsRead)
	}
	if err != nil {
		return nil, err
	}
	if !scenario.Kind.IsHistory() {
		return nil, fmt.Errorf("%s: %s are no history of a cluster, so try mapek compare%s",
			scenario.Workload, scenario.Kind.Name, kindsRead)
	}
	return []*simulation.Scenario{scenario}, nil
}

func isRecording(path string) bool { return hasNearStart(path, `"mapek recording"`) }

// holdsEvents reports whether a file is like those of simulate --record and record --events.
func holdsEvents(path string) bool { return hasNearStart(path, `"specversion"`) }

func hasNearStart(path, mark string) bool {
	return bytes.Contains(textfile.Head(path, 64), []byte(mark))
}

func loadRecording(ctx context.Context, path string, settings simulation.Settings) ([]*simulation.Scenario, error) {
	var stretches []*simulation.Observed
	err := textfile.With(path, func(text io.Reader) (err error) {
		stretches, err = wouldsave.ReadRecording(ctx, path, text)
		return err
	})
	if err != nil {
		return nil, err
	}
	var parts []*simulation.Scenario
	for _, stretch := range stretches {
		if stretch.Work != stretches[len(stretches)-1].Work {
			continue // the loop has since been given another cluster
		}
		part, err := stretch.Scenario(settings)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}
