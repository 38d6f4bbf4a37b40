//go:build release

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// building has the release's settings, so that go compiles nothing a second time.
func building(dir string, env ...string) place {
	return place{dir: dir, env: append(host.environment(), env...)}
}

func TestGoInstallFromAClone(t *testing.T) {
	bin := t.TempDir()
	building(clone(t), "GOBIN="+bin).run(t, "go", "install", "./cmd/mapek")
	said := useAsANewcomer(t, place{dir: t.TempDir()}, filepath.Join(bin, program))
	assert.Equal(t, head(t), said.Commit)
	assert.Regexp(t, `^v\d+\.\d+\.\d+[^+]*$`, said.Version)
}

// Here go zips the module as a proxy would, and refuses a replace directive or a bad file name.
// Nothing leaves the machine: git is sent to a clone, and other modules come from the usual cache.
func TestGoInstallOfAVersion(t *testing.T) {
	const tag = "v1.999.0"
	origin, bin := clone(t), t.TempDir()
	place{dir: origin}.run(t, "git", "tag", tag)
	building(t.TempDir(), "GOBIN="+bin,
		"GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw "+goFlags, "GOSUMDB=off", "GOPRIVATE="+module,
		"GOPROXY=file://"+here.run(t, "go", "env", "GOMODCACHE")+"/cache/download",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	).run(t, "go", "install", module+"/cmd/mapek@"+tag)
	assert.Equal(t, tag, useAsANewcomer(t, place{dir: t.TempDir()}, filepath.Join(bin, program)).Version)
}

func TestAnotherModuleEmbedsTheLoop(t *testing.T) {
	source, theirs := clone(t), building(t.TempDir())
	for _, name := range []string{"main.go", "pool.yaml"} {
		write(t, filepath.Join(theirs.dir, name), read(t, source, "examples/embed", name))
	}
	theirs.run(t, "go", "mod", "init", "example.org/pool")
	theirs.run(t, "go", "mod", "edit", "-require", module+"@v1.0.0", "-replace", module+"="+source)
	theirs.run(t, "go", "mod", "tidy")
	assert.Contains(t, theirs.run(t, "go", "run", "."), "workers: 6")
}

func TestAnotherCheckoutGivesTheSameBytes(t *testing.T) {
	sums := read(t, inDist(t, checksumFile))
	if strings.Contains(sums, "+dirty") {
		t.Skip("the release has changes that are not committed, which a clone lacks")
	}
	other := clone(t)
	place{dir: other, env: []string{"TZ=Asia/Tokyo"}}.run(t, "sh", "-c", "umask 077; chmod -R go= .; go -C release run . "+string(host))
	again := strings.Split(strings.TrimSpace(read(t, other, "dist", checksumFile)), "\n")
	assert.Len(t, again, 3, "the archive, the package and the chart")
	assert.Subset(t, strings.Split(sums, "\n"), again)
}
