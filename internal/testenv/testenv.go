// Package testenv finds what some tests need beyond Go: the reference data beside the checkout,
// and outside programs. A test that lacks one skips with the reason, except in the project's
// own CI run, where a skip would hide a hole.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file or folder in ../shared.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.FromSlash(name))
	_, err := os.Stat(path)
	require(tb, err)
	return path
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	require(tb, err)
	return path
}

func require(tb testing.TB, missing error) {
	tb.Helper()
	switch {
	case missing == nil:
	case os.Getenv("MAPEK_TEST_ALL") != "":
		tb.Fatalf("MAPEK_TEST_ALL is set, so this test may not skip: %v", missing)
	default:
		tb.Skipf("needs more than Go: %v", missing)
	}
}
