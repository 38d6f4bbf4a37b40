package mapek_test

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/mapek-project/mapek/"

// layers lists the areas, lowest first. A package belongs to the longest area that its path starts
// with. It may import its own area and those of lower layers.
var layers = [][]string{
	{"internal/base/loosejson", "internal/base/largejson", "internal/base/duration"},
	{"knowledge"},
	{"internal/base"},
	{
		"internal/rulelang", "internal/taskgraph", "internal/energy", "internal/bus",
		"internal/sim/fleet", "internal/sim/kubemodel",
	},
	{"internal/events", "rules", "simbridge"},
	{"monitor", "analyzer", "planner", "executor"},
	{"loop"},
	{"internal/inspect"},
	{"internal/sim", "internal/connect"},
	{"internal/server"},
	{"internal/tool"},
	{"cmd", "examples", "deploy", "rules/ruletest"},
	{"internal/testkit"},
}

// areaOf returns the area of a package of this module and its layer, or "" if it is in none.
func areaOf(pkg string) (string, int) {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		for layer, areas := range layers {
			for _, area := range areas {
				if area == folder {
					return area, layer
				}
			}
		}
	}
	return "", 0
}

// goList returns what `go list` prints for each package, split into words. Paths in this module
// lose its prefix.
func goList(t *testing.T, format string, args ...string) map[string][]string {
	t.Helper()
	args = append([]string{"list", "-f", "{{.ImportPath}} " + format}, args...)
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	require.Contains(t, packages, "planner")
	return packages
}

// imports returns what each package below the module's root imports, leaving out its tests.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	packages := goList(t, `{{join .Imports " "}}`, "./...")
	delete(packages, strings.TrimSuffix(module, "/"))
	return packages
}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func TestImportsPointOneWay(t *testing.T) {
	packages := imports(t)
	for pkg, imported := range packages {
		area, layer := areaOf(pkg)
		assert.NotEmpty(t, area, "%s is in no area", pkg)
		for _, other := range imported {
			otherArea, otherLayer := areaOf(other)
			if _, ours := packages[other]; ours && otherArea != area {
				assert.Less(t, otherLayer, layer, "%s imports %s", pkg, other)
			}
		}
	}
}

func TestTheArchitectureNamesEachOfAFewAreas(t *testing.T) {
	areas, err := os.ReadDir("internal")
	require.NoError(t, err)
	page, err := os.ReadFile("docs/concepts/architecture.md")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(areas), 12)
	for _, area := range areas {
		assert.Contains(t, string(page), "`internal/"+area.Name()+"`")
	}
}

func TestHeavyLibrariesHaveOneHome(t *testing.T) {
	const kubernetes = "internal/connect/connector/kubernetes"
	const libvirt = "internal/connect/connector/libvirt"
	homes := map[string][]string{
		"github.com/digitalocean/go-libvirt": {libvirt},
		"libvirt.org/go/libvirtxml":          {libvirt},
		"github.com/nats-io/nats-server":     {"internal/bus"},
		"github.com/hashicorp/go-memdb":      {"knowledge"},
		"k8s.io/client-go":                   {kubernetes},
		"k8s.io":                             {kubernetes, "internal/sim/kubemodel", "internal/sim/podsim"},
	}
	for pkg, imported := range imports(t) {
		for _, other := range imported {
			isWithin := func(folder string) bool { return within(pkg, folder) }
			for library, folders := range homes {
				if within(other, library) && !within(pkg, "internal/testkit") {
					assert.True(t, slices.ContainsFunc(folders, isWithin), "%s imports %s, which belongs in %s", pkg, other, folders)
				}
			}
		}
	}
}

func TestConnectorsDoNotImportEachOther(t *testing.T) {
	connectorOf := func(pkg string) string {
		rest, found := strings.CutPrefix(pkg, "internal/connect/connector/")
		if !found {
			return ""
		}
		name, _, _ := strings.Cut(rest, "/")
		return name
	}
	for pkg, imported := range imports(t) {
		for _, other := range imported {
			if connectorOf(pkg) != "" && connectorOf(other) != "" {
				assert.Equal(t, connectorOf(pkg), connectorOf(other), "%s imports %s", pkg, other)
			}
		}
	}
}

func TestEveryPackageSaysWhatItIs(t *testing.T) {
	for pkg, flags := range goList(t, `{{if and .GoFiles (not .Doc)}}undocumented{{end}}`, "./...") {
		assert.Empty(t, flags, "%s has no doc comment", pkg)
	}
}
