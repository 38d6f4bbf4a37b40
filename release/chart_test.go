//go:build release

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheChartHasTheProgramsVersionAndRunsItsImage(t *testing.T) {
	said := here.run(t, filepath.Join(unpack(t, host), program), "--version")
	version := strings.TrimPrefix(said, "mapek v")
	chart := inDist(t, chartName(version))
	const image = "--set=image.repository=registry.example/mapek"

	here.run(t, "helm", "lint", "--strict", chart, image)
	assert.Contains(t, here.run(t, "helm", "show", "chart", chart), "\nversion: "+version)
	tag := strings.ReplaceAll(version, "+", "_") // a tag can have no plus sign
	assert.Contains(t, here.run(t, "helm", "template", chart, image), `image: "registry.example/mapek:`+tag+`"`)
}
