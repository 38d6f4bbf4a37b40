package estimate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
)

const kindsRead = "; the kinds of history that are read:" + simulation.HistoryKinds + `
  a loop        the file that mapek record writes, without --events`

// Load reads the files of one history. Only a recording can have several parts.
func Load(ctx context.Context, paths []string, settings simulation.Settings) ([]*simulation.Scenario, error) {
	settings.Tariff.Repeat = true
	if at := slices.IndexFunc(paths, isRecording); at >= 0 {
		if len(paths) > 1 || settings.Cluster != "" {
			return nil, fmt.Errorf("%s is a loop's recording, which describes its own hosts and work: "+
				"give it alone, without --cluster", paths[at])
		}
		return loadRecording(ctx, paths[at], settings)
	}
	if at := slices.IndexFunc(paths, holdsEvents); at >= 0 {
		return nil, fmt.Errorf("%s holds events, which are for mapek replay and make no history%s", paths[at], kindsRead)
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

func isRecording(path string) bool { return startsWith(path, `"mapek recording"`) }

// holdsEvents reports whether a file is like those of simulate --record and record --events.
func holdsEvents(path string) bool { return startsWith(path, `"specversion"`) }

// startsWith looks for some text in the first bytes of a file. It leaves a pipe alone, which can be read only once.
func startsWith(path, mark string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start := make([]byte, 64)
	_ = readUnzipped(path, func(text io.Reader) error { // another reader reports what is wrong
		_, err := io.ReadFull(text, start)
		return err
	})
	return bytes.Contains(start, []byte(mark))
}

func readUnzipped(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	unzipped, err := textfile.Unzip(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return read(textfile.NewReader(unzipped))
}

func loadRecording(ctx context.Context, path string, settings simulation.Settings) ([]*simulation.Scenario, error) {
	var stretches []*simulation.Observed
	err := readUnzipped(path, func(text io.Reader) (err error) {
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
