//go:build release

// These tests install what `go run .` has put in dist/, outside the checkout. .ci/release runs them.
// Their arguments are the platforms that were built.
package main

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/mapek-project/mapek"

// place runs commands in a folder, with more variables, and perhaps through another command.
type place struct {
	dir     string
	env     []string
	through []string
}

func (p place) try(t *testing.T, args ...string) (string, error) {
	t.Helper()
	args = append(append([]string{}, p.through...), args...)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (p place) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := p.try(t, args...)
	require.NoError(t, err, "%s\n%s", args, out)
	return out
}

var here place

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
}

func built(t *testing.T) []platform {
	t.Helper()
	chosen, err := choose(flag.Args())
	require.NoError(t, err)
	return chosen
}

func inDist(t *testing.T, pattern string) string {
	t.Helper()
	dist, err := filepath.Abs(filepath.Join(checkout, "dist"))
	require.NoError(t, err)
	found, err := filepath.Glob(filepath.Join(dist, pattern))
	require.NoError(t, err)
	require.Len(t, found, 1, "dist/%s", pattern)
	return found[0]
}

// unpack returns the folder that a platform's archive holds.
func unpack(t *testing.T, target platform) string {
	t.Helper()
	archive, to := inDist(t, "*_"+target.os()+"_"+target.arch()+".tar.gz"), t.TempDir()
	here.run(t, "tar", "-xzf", archive, "-C", to)
	return filepath.Join(to, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
}

func head(t *testing.T) string {
	t.Helper()
	return here.run(t, "git", "rev-parse", "HEAD")
}

// clone returns a new checkout of what is committed.
func clone(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	here.run(t, "git", "clone", "-q", "file://"+here.run(t, "git", "rev-parse", "--show-toplevel"), folder)
	return folder
}

type version struct{ Version, Commit, Platform string }

// useAsANewcomer runs an installed program in an empty folder, and returns what it says it is.
func useAsANewcomer(t *testing.T, in place, mapek string) (said version) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(in.run(t, mapek, "version", "--json")), &said))
	assert.Equal(t, string(host), said.Platform)
	assert.Equal(t, "mapek "+said.Version, in.run(t, mapek, "--version"))

	assert.Contains(t, in.run(t, mapek, "demo"), "kWh")

	in.run(t, mapek, "init", "mine")
	in.run(t, mapek, "check", "--strict", "mine")
	assert.Regexp(t, `[1-9]\d* tests passed`, in.run(t, mapek, "test", "mine"))
	assert.Contains(t, in.run(t, mapek, "replay", "--json", "--rules", "mine", "mine/events.jsonl"), `"kind":"action"`)
	return said
}
