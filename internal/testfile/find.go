package testfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find lists the test files that paths name: a file itself, and those in a folder or below it.
// A folder without any is an error.
func Find(paths ...string) ([]string, error) {
	var files []string
	for _, path := range paths {
		found, err := filesAt(filepath.Clean(path))
		if err != nil {
			return nil, plainly(err)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: no test files in this folder (their names end in _test.yaml)", path)
		}
		files = append(files, slices.DeleteFunc(found, func(file string) bool { return slices.Contains(files, file) })...)
	}
	return files, nil
}

func filesAt(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && IsTestFile(path):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

// IsTestFile reports whether a file's name marks it as one of tests.
func IsTestFile(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, "_test.yaml") || strings.HasSuffix(path, "_test.yml")
}

// plainly drops the name of the system call from an error about a file.
func plainly(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", failure.Path, failure.Err)
	}
	return err
}
