package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// chartVersions matches the lines of Chart.yaml that give the chart's version and the program's.
var chartVersions = regexp.MustCompile(`(?m)^(version|appVersion): .*$`)

// chartName is the one that `helm package` would give.
func chartName(version string) string { return fmt.Sprintf("mapek-%s.tgz", version) }

// chart returns the Helm chart with the release's version, which is also the default tag of its image.
func chart(version string, committed time.Time) ([]byte, error) {
	source := os.DirFS(filepath.Join(checkout, "deploy", "helm", "mapek"))
	files := contents{}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(source, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	files["Chart.yaml"] = chartVersions.ReplaceAll(files["Chart.yaml"], fmt.Appendf(nil, "$1: %q", version))
	files["LICENSE"], err = os.ReadFile(filepath.Join(checkout, "LICENSE"))
	if err != nil {
		return nil, err
	}
	return pack("mapek", files, committed)
}
