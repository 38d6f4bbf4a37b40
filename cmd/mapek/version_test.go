package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionAndCommitOfEachKindOfBuild(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	fromGit := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: commit}}
	for name, build := range map[string]struct {
		version  string
		settings []debug.BuildSetting
		want     [2]string
	}{
		"a clone at a tag":       {"v1.0.0", fromGit, [2]string{"v1.0.0", commit}},
		"a clone with changes":   {"v1.0.0+dirty", fromGit, [2]string{"v1.0.0+dirty", commit}},
		"the module at a tag":    {"v1.1.0-rc.1", nil, [2]string{"v1.1.0-rc.1", ""}},
		"the module at a commit": {"v1.0.1-0.20260105100000-0123456789ab", nil, [2]string{"v1.0.1-0.20260105100000-0123456789ab", commit[:12]}},
		"sources without git":    {"", nil, [2]string{"(devel)", ""}},
	} {
		facts := factsOf(&debug.BuildInfo{Main: debug.Module{Version: build.version}, Settings: build.settings})
		assert.Equal(t, build.want, [2]string{facts.Version, facts.Commit}, name)
	}
}
