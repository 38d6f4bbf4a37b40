//go:build release

package main

import (
	"debug/elf"
	"debug/macho"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheChecksumsCoverTheRelease(t *testing.T) {
	checked := place{dir: filepath.Dir(inDist(t, checksumFile))}.run(t, "sha256sum", "--check", "--strict", checksumFile)
	assert.Contains(t, checked, ".tgz: OK")
	for _, target := range built(t) {
		assert.Contains(t, checked, "_"+target.os()+"_"+target.arch()+".tar.gz: OK")
		if target.os() == "linux" {
			assert.Contains(t, checked, "_"+target.arch()+".deb: OK")
		}
	}
}

func TestEachProgramIsStaticStrippedAndForItsPlatform(t *testing.T) {
	for _, target := range built(t) {
		t.Run(string(target), func(t *testing.T) {
			path := filepath.Join(unpack(t, target), program)
			if target.os() == "linux" {
				checkELF(t, path, target.arch())
			} else {
				checkMachO(t, path, target.arch())
			}
			assert.Zero(t, strings.Count(read(t, path), here.run(t, "go", "env", "GOMODCACHE")), "mentions of the builder's paths")
		})
	}
}

func checkELF(t *testing.T, path, arch string) {
	t.Helper()
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	assert.Equal(t, map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[arch], file.Machine)
	for _, section := range []string{".interp", ".dynamic", ".symtab", ".debug_info"} {
		assert.Nil(t, file.Section(section), section)
	}
}

// macOS has no wholly static programs: each must reach the kernel through the system's libraries.
func checkMachO(t *testing.T, path, arch string) {
	t.Helper()
	file, err := macho.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	assert.Equal(t, map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64}[arch], file.Cpu)
	assert.Nil(t, file.Segment("__DWARF"))
	libraries, err := file.ImportedLibraries()
	require.NoError(t, err)
	require.NotEmpty(t, libraries)
	for _, library := range libraries {
		assert.Regexp(t, `^/(usr/lib|System/Library)/`, library)
	}
}

func TestFromAnArchive(t *testing.T) {
	folder := unpack(t, host)
	said := useAsANewcomer(t, place{dir: t.TempDir()}, filepath.Join(folder, program))
	assert.Equal(t, head(t), said.Commit)
	assert.Contains(t, filepath.Base(folder), "_"+strings.TrimPrefix(said.Version, "v")+"_")

	assert.Equal(t, read(t, checkout, "LICENSE"), read(t, folder, "LICENSE"))
	notices := read(t, folder, "THIRD-PARTY-NOTICES")
	assert.Zero(t, strings.Count(notices, "/pkg/mod/"), "mentions of the builder's paths")
	for _, heading := range []string{`Go/LICENSE`, `github.com/nats-io/nats-server/v2@\S+/LICENSE`, `github.com/klauspost/compress@\S+/s2/LICENSE`} {
		assert.True(t, regexp.MustCompile("\n==== "+heading+"\n").MatchString(notices), heading)
	}
}

// pressTab prints what an interactive bash would offer at the end of a line.
const pressTab = `
. /usr/share/bash-completion/bash_completion
. "$1"
compopt() { :; } # it works only under readline
COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"$2"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
[[ $(complete -p mapek) =~ -F\ ([^ ]+) ]] && "${BASH_REMATCH[1]}"
echo "${COMPREPLY[@]%% *}"`

func TestCompletionInBash(t *testing.T) {
	folder := unpack(t, host)
	in := place{dir: t.TempDir(), env: []string{"PATH=" + folder + ":" + os.Getenv("PATH")}}
	for _, name := range []string{"site.yaml", "site.txt", "state/token"} {
		write(t, filepath.Join(in.dir, name), "")
	}
	for line, want := range map[string][]string{
		"mapek simu":                    {"simulate"},
		"mapek simulate --work":         {"--workload"},
		"mapek simulate --cluster fp":   {"fpga-64", "fpga-128"},
		"mapek simulate --cluster si":   {"site.yaml"},
		"mapek schedule --strategy he":  {"heft", "heft-dvfs"},
		"mapek run --only monitor,p":    {`monitor\,planner`},
		"mapek init --for ":             {"kubernetes", "slurm", "oar", "libvirt"},
		"mapek rules ener":              {"energy"},
		"mapek status --data s":         {"state"},
		"mapek run --data x --rules si": {"site.yaml"},
	} {
		offered := in.run(t, "bash", "-c", pressTab, "bash", filepath.Join(folder, "completions/mapek.bash"), line)
		assert.ElementsMatch(t, want, strings.Fields(offered), line)
	}
}
