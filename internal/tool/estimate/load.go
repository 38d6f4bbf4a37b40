package estimate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
