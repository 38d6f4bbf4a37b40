package compat_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// examplePrograms parses the programs in examples/ and the packages' example tests. Each element
// holds the files of one Go package.
func examplePrograms(t *testing.T, files *token.FileSet) map[string][]*ast.File {
	t.Helper()
	programs := map[string][]*ast.File{}
	for _, path := range projectFiles(t, ".go") {
		isExample := strings.HasPrefix(path, "examples/") || filepath.Base(path) == "example_test.go"
		if !isExample || strings.HasPrefix(path, "internal/") {
			continue
		}
		file, err := parser.ParseFile(files, filepath.Join(testenv.Root(), path), nil, 0)
		require.NoError(t, err)
		key := filepath.Dir(path) + " " + file.Name.Name
		programs[key] = append(programs[key], file)
	}
	return programs
}

func projectFiles(t *testing.T, extension string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return err
	})
	require.NoError(t, err)
	return paths
}

func importsOf(t *testing.T, programs map[string][]*ast.File) (paths []string) {
	t.Helper()
	for _, files := range programs {
		for _, file := range files {
			for _, spec := range file.Imports {
				path, err := strconv.Unquote(spec.Path.Value)
				require.NoError(t, err)
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// usedBy returns the constants, types, functions, fields and methods that a program names.
func usedBy(t *testing.T, imports types.Importer, files *token.FileSet, program []*ast.File) (used []types.Object) {
	t.Helper()
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, err := (&types.Config{Importer: imports}).Check("example", files, program, info)
	require.NoError(t, err)
	for _, object := range info.Uses {
		used = append(used, object)
	}
	return used
}

// goName matches `loop.Start`, `Live.Submit` and `loop.Live.Submit` in a page.
var goName = regexp.MustCompile("`(\\w+)\\.([A-Z]\\w*[a-z]\\w*|ID|NATS|URL)(?:\\.(\\w+))?[`(]")

// namedByManual returns what the manual names of the public packages. The page on the architecture
// describes the inside, and promises nothing.
func namedByManual(t *testing.T, public []*types.Package) (named []types.Object) {
	t.Helper()
	for _, path := range projectFiles(t, ".md") {
		if !strings.HasPrefix(path, "docs/") || path == "docs/concepts/architecture.md" {
			continue
		}
		page, err := os.ReadFile(filepath.Join(testenv.Root(), path))
		require.NoError(t, err)
		for _, match := range goName.FindAllStringSubmatch(string(page), -1) {
			objects, ours := resolve(public, match[1], match[2], match[3])
			assert.False(t, ours && len(objects) == 0, "%s shows %s, which does not exist", path, match[0])
			named = append(named, objects...)
		}
	}
	return named
}

// resolve looks up PACKAGE.NAME, PACKAGE.TYPE.MEMBER or TYPE.MEMBER. ours says whether the first
// word is a public package or type at all.
func resolve(public []*types.Package, first, second, third string) (objects []types.Object, ours bool) {
	for _, pkg := range public {
		name, member := first, second
		if pkg.Name() == first {
			name, member, ours = second, third, true
		}
		object := pkg.Scope().Lookup(name)
		if object == nil || !object.Exported() {
			continue
		}
		ours = true
		if member == "" {
			objects = append(objects, object)
			continue
		}
		found, _, _ := types.LookupFieldOrMethod(object.Type(), true, pkg, member)
		if found != nil {
			objects = append(objects, object, found)
		}
	}
	return objects, ours
}
