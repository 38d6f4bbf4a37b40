// Package doctor tests what a config connects to, and says what to fix. It sends no action.
package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/rules"
)

// Setup is what `mapek run` would be given. Rules and DataDir are examined only if they are set.
type Setup struct {
	Config  *config.Config
	Rules   *rules.Set
	DataDir string
}

type finding = connector.Finding

// Examine goes on past every failure, so that one run finds all there is to fix.
// Its only error is that of a context which has ended.
func Examine(ctx context.Context, setup Setup) (*Report, error) {
	report := &Report{Mode: setup.Config.Mode, RulesTested: setup.Rules != nil}
	nodes := examineConnectors(ctx, setup.Config, report)
	for _, sensor := range setup.Config.Sensors {
		report.add("sensor "+sensor.Name, examineSensor(ctx, sensor, setup.Rules))
	}
	for _, effector := range setup.Config.Effectors {
		report.add("effector "+effector.Name, examineEffector(ctx, effector, running(nodes)))
	}
	if setup.Config.Tariff != nil {
		report.add("tariff", examineTariff(setup.Config.Tariff, time.Now())...)
	}
	view := viewOf(setup)
	report.add(wholeSetup, examineRights(setup, view)...)
	report.add(wholeSetup, examineProtection(view, nodes)...)
	report.add(wholeSetup, examineLimits(view, nodes)...)
	report.add(wholeSetup, examinePace(setup, view)...)
	if setup.DataDir != "" {
		report.add(wholeSetup, examineDataFolder(setup.DataDir))
	}
	return report, ctx.Err()
}

// unprepared is the finding for what would stop `mapek run` from starting.
func unprepared(err error) finding {
	// The wrapping only names the entry, as the finding's section does.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return connector.Outcome("find its secrets, files and programs", "", err, "provide that for this user, or correct the config: the loop does not start without it")
}

// examineDataFolder makes a file and removes it, since modes alone do not show a read-only mount.
// A folder that the loop would create is judged by the nearest one above it.
func examineDataFolder(folder string) finding {
	const check = "write to the data folder"
	if err := statefile.CheckOwner(folder); err != nil {
		return connector.Outcome(check, "", err, "run doctor, and the loop, as that user")
	}
	detail := folder
	for {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
			break
		}
		folder = filepath.Dir(folder)
		detail = "it will be created in " + folder
	}
	probe, err := os.CreateTemp(folder, ".doctor")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = &fs.PathError{Op: "write in", Path: folder, Err: failure.Err}
	}
	return connector.Outcome(check, detail, err, "give this user that folder, or name another with --data")
}
