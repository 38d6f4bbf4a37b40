package compat_test

import (
	"archive/zip"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/tail"
	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

var release = flag.String("release", "", "record what this version stores in "+releases+"/`NAME`, which must be new")

const releases = "testdata/releases"

// The files of a release.
const (
	folderFile    = "data.zip"         // a data folder after a clean stop
	backupFile    = "backup.gz"        // of that folder as a crash would have left it, with records after the snapshots
	recordingFile = "recording.log.gz" // of the same log
	answersFile   = "answers.json.gz"  // what the release itself said of it
)

func TestRecordRelease(t *testing.T) {
	if *release == "" {
		t.Skip("needs -release")
	}
	target := filepath.Join(releases, *release)
	require.NoDirExists(t, target, "what a release has stored never changes")
	require.NoError(t, os.CopyFS(target, os.DirFS(record(t))))
}

// record plays the story, and returns a folder with the files of a release.
func record(t *testing.T) string {
	t.Helper()
	set, err := rules.Load("testdata/site.yaml")
	require.NoError(t, err)
	out, folder := t.TempDir(), t.TempDir()
	r := start(t, folder, set, clockAt(0))
	for minute := int64(0); minute <= lastMinute; minute += 5 {
		if r.at(minute, story(minute)...); minute == restartMinute {
			r.stop()
			trim(t, folder)
			r = start(t, folder, set, clockAt(minute))
			r.order(knowledge.Command{Order: knowledge.OrderPause, By: "ops", Reason: "an upgrade"})
			r.order(knowledge.Command{Order: knowledge.OrderResume})
		}
	}
	r.order(knowledge.Command{Order: knowledge.OrderHold, Hosts: []string{"n2"}, By: "ops", Reason: "a course"})
	r.rest()
	require.NoError(t, client.Address{URL: storedAddress}.Leave(folder))
	readLines(t, folder, "old\n")
	require.NoError(t, r.console.KeepSavings())
	crashed := t.TempDir()
	require.NoError(t, os.CopyFS(crashed, os.DirFS(folder)))

	save(t, out, backupFile, func(w io.Writer) error {
		return bus.Backup(t.Context(), bus.Options{Folder: crashed}, w, console.Files()...)
	})
	save(t, out, recordingFile, packed(func(w io.Writer) error { return r.live.Export(t.Context(), w) }))
	save(t, out, answersFile, packed(func(w io.Writer) error { return json.NewEncoder(w).Encode(r.answers()) }))
	r.stop()
	save(t, out, folderFile, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		require.NoError(t, archive.AddFS(os.DirFS(folder)))
		return archive.Close()
	})
	return out
}

const storedAddress = "http://127.0.0.1:8470"

func (r *rig) stop() {
	r.t.Helper()
	require.NoError(r.t, r.console.KeepSavings())
	require.NoError(r.t, r.sleepList.Update())
	require.NoError(r.t, r.live.Close())
}

// trim moves the decisions to the archive, and drops all that the snapshots cover.
func trim(t *testing.T, folder string) {
	t.Helper()
	log, err := bus.Open(t.Context(), bus.Options{Folder: folder})
	require.NoError(t, err)
	require.NoError(t, log.Trim(t.Context(), components, time.Nanosecond, 1))
	require.NoError(t, log.Close())
}

// readLines returns the lines of a log file that the folder's bookmark has not passed. A bookmark
// holds its file's path, which must be the same on every machine.
func readLines(t *testing.T, folder, text string) (lines []string) {
	t.Helper()
	home, err := os.Getwd()
	require.NoError(t, err)
	defer t.Chdir(home)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("site.log", []byte(text), 0o600))
	follower := tail.New("site.log", filepath.Join(folder, "sensors", "site.json"), true)
	require.NoError(t, follower.Read(func(batch []tail.Line) error {
		for _, line := range batch {
			lines = append(lines, string(line.Text))
		}
		return nil
	}, func(why error) { t.Error(why) }))
	require.NoError(t, follower.Close())
	return lines
}

func save(t *testing.T, folder, name string, write func(io.Writer) error) {
	t.Helper()
	file, err := os.Create(filepath.Join(folder, name))
	require.NoError(t, err)
	require.NoError(t, write(file))
	require.NoError(t, file.Close())
}

func packed(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		packer := gzip.NewWriter(w)
		if err := write(packer); err != nil {
			return err
		}
		return packer.Close()
	}
}
