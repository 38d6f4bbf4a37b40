package mapek_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outsidePackages reach beyond the log, whichever of their names is used.
var outsidePackages = []string{"os", "os/exec", "net", "net/http", "syscall", "crypto/rand", "math/rand"}

// outsideNames are the clock, zone files and unseeded chance in packages that are otherwise pure.
var outsideNames = map[string][]string{
	"time": {
		"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker",
		"LoadLocation", "Local",
	},
	"math/rand/v2": {
		"N", "Int", "IntN", "Int32", "Int32N", "Int64", "Int64N", "Uint", "UintN", "Uint32", "Uint32N", "Uint64",
		"Uint64N", "Float32", "Float64", "ExpFloat64", "NormFloat64", "Perm", "Shuffle",
	},
	"hash/maphash":                    {"MakeSeed"},
	module + "internal/base/timezone": {"Load"},
	"path/filepath":                   {"Abs", "Glob", "Walk", "WalkDir", "EvalSymlinks"},
}

// setUpFiles are in packages that the components import, but serve only whoever sets up a loop.
var setUpFiles = []string{
	// These load rule files from disk. The components are given the text.
	"rules/load.go",
	"internal/base/textfile/open.go",
	"internal/base/textfile/textfile.go",
	"internal/base/yamlfile/find.go",
	// These find the zone in which a sensor reads the times of a log file.
	"rules/logs.go",
	// This finds the zones that rules name. The components take them from the rule set's record.
	"rules/zones.go",
	"internal/base/timezone/timezone.go",
}

// waysOut lists where a file could make the same log give other outputs.
func waysOut(file *ast.File) (found []string) {
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		if slices.Contains(outsidePackages, pkg) {
			found = append(found, pkg)
		}
		imported[importName(spec, pkg)] = pkg
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GoStmt:
			found = append(found, "a goroutine")
		case *ast.SelectorExpr:
			name, isName := node.X.(*ast.Ident)
			if isName && slices.Contains(outsideNames[imported[name.Name]], node.Sel.Name) {
				found = append(found, name.Name+"."+node.Sel.Name)
			}
		}
	}
	return found
}

func importName(spec *ast.ImportSpec, pkg string) string {
	switch {
	case spec.Name != nil:
		return spec.Name.Name
	case path.Base(pkg) == "v2":
		return path.Base(path.Dir(pkg))
	default:
		return path.Base(pkg)
	}
}

func TestComponentsAndAllThatTheyImportHaveNoWayOut(t *testing.T) {
	const ourFiles = `{{if and .Module .Module.Main}}{{join .GoFiles " "}}{{end}}`
	reached := goList(t, ourFiles, "-deps", "./monitor/...", "./analyzer/...", "./planner/...", "./executor/...")
	require.NotEmpty(t, reached["knowledge"])
	for pkg, names := range reached {
		for _, name := range names {
			name = path.Join(pkg, name)
			if slices.Contains(setUpFiles, name) {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			assert.Empty(t, waysOut(file), name)
		}
	}
}

func TestEachWayOutIsSeen(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "p.go", `package p
		import ("math/rand/v2"; "os"; clock "time")
		func f() {
			go f()
			clock.Now(); clock.LoadLocation("CET"); clock.Unix(0, 0)
			rand.IntN(6); rand.New(rand.NewPCG(1, 2)).IntN(6)
		}`, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"os", "a goroutine", "clock.Now", "clock.LoadLocation", "rand.IntN"}, waysOut(file))
}
