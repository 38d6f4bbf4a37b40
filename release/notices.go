package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesHeading = `mapek is built from Go and the modules below, unmodified and under their own licences.
"go mod download MODULE@VERSION" fetches the source of a module.
`

var noticeName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice|patents)`)

// notices returns the licences of all that is linked into the program for a platform.
func notices(ctx context.Context, target platform) ([]byte, error) {
	modules, err := linkedFolders(ctx, target)
	if err != nil {
		return nil, err
	}
	text := []byte(noticesHeading)
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		folders := slices.Compact(slices.Sorted(slices.Values(modules[module])))
		paths, err := noticesIn(folders)
		if err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no licence file, so it cannot be shipped", module)
		}
		for _, path := range paths {
			notice, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s%s\n\n%s", module, filepath.ToSlash(strings.TrimPrefix(path, folders[0])), notice)
		}
	}
	return text, nil
}

// linkedFolders gives, for Go and each module, the folders from its top down to its linked packages.
// Code that a module has borrowed has its licence in one of them.
func linkedFolders(ctx context.Context, target platform) (map[string][]string, error) {
	const format = "{{if .Standard}}Go\t{{context.GOROOT}}\t{{context.GOROOT}}{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	list, err := target.goCommand(ctx, "list", "-deps", "-f", format, "./cmd/mapek")
	if err != nil {
		return nil, err
	}
	folders := map[string][]string{}
	for line := range strings.Lines(string(list)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, top := fields[0], fields[1]
		for folder := fields[2]; len(folder) >= len(top); folder = filepath.Dir(folder) {
			folders[module] = append(folders[module], folder)
		}
	}
	return folders, nil
}

func noticesIn(folders []string) (paths []string, err error) {
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			switch path := filepath.Join(folder, entry.Name()); {
			case !noticeName.MatchString(entry.Name()) || filepath.Ext(path) == ".go":
			case entry.IsDir():
				several, _ := filepath.Glob(filepath.Join(path, "*")) // the pattern is valid
				paths = append(paths, several...)
			default:
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}
