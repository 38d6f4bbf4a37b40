package main

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// platform is OS/ARCH, as Go names them.
type platform string

const host = platform(runtime.GOOS + "/" + runtime.GOARCH)

func (p platform) os() string   { return path.Dir(string(p)) }
func (p platform) arch() string { return path.Base(string(p)) }

// goFlags spares the compiler the debugging data that the linker would strip. .ci/tools.sh has the same.
const goFlags = "-trimpath -gcflags=all=-dwarf=false"

// environment also overrides what a developer may have set, and would make the bytes differ.
func (p platform) environment() []string {
	return []string{
		"GOOS=" + p.os(), "GOARCH=" + p.arch(), "GOAMD64=v1", "GOARM64=v8.0",
		"CGO_ENABLED=0", "GOFLAGS=" + goFlags, "GOWORK=off",
	}
}

// goCommand runs go in the checkout, for a platform.
func (p platform) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = checkout
	cmd.Env = append(os.Environ(), p.environment()...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s for %s: %w", args[0], p, err)
	}
	return out, nil
}

// withProgram compiles mapek, and lends the file to use.
func (p platform) withProgram(ctx context.Context, use func(path string) error) error {
	folder, err := os.MkdirTemp("", "mapek-release")
	if err != nil {
		return err
	}
	path := filepath.Join(folder, program)
	_, err = p.goCommand(ctx, "build", "-buildvcs=true", "-ldflags=-s -w", "-o", path, "./cmd/mapek")
	if err == nil {
		err = use(path)
	}
	return errors.Join(err, os.RemoveAll(folder))
}

const program = "mapek"

// contents are files by their paths in an archive.
type contents map[string][]byte

// bundle is all that is shipped for a platform.
type bundle struct {
	platform
	// version has no leading v.
	version string
	// committed is the time of every file.
	committed time.Time
	files     contents
}

func generateCompletions(ctx context.Context) (contents, error) {
	scripts := contents{}
	return scripts, host.withProgram(ctx, func(path string) (err error) {
		for _, shell := range []string{"bash", "zsh", "fish"} {
			scripts["completions/mapek."+shell], err = exec.CommandContext(ctx, path, "completion", shell).Output()
			if err != nil {
				return fmt.Errorf("mapek completion %s: %w", shell, err)
			}
		}
		return nil
	})
}

func build(ctx context.Context, target platform, completions contents) (*bundle, error) {
	b := &bundle{platform: target, files: maps.Clone(completions)}
	err := target.withProgram(ctx, func(path string) (err error) {
		b.files[program], err = os.ReadFile(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := b.readVersion(); err != nil {
		return nil, err
	}
	for name, source := range copied(target) {
		b.files[name], err = os.ReadFile(filepath.Join(checkout, source))
		if err != nil {
			return nil, err
		}
	}
	b.files["THIRD-PARTY-NOTICES"], err = notices(ctx, target)
	return b, err
}

// copied gives the source of each file that is shipped as it is in the checkout.
func copied(target platform) map[string]string {
	sources := map[string]string{"LICENSE": "LICENSE", "CHANGELOG.md": "CHANGELOG.md", "install.md": "docs/guides/install.md"}
	if target.os() == "linux" {
		for _, name := range []string{"systemd/mapek.service", "systemd/mapek-agent.service", "systemd/oar.conf"} {
			sources[name] = "deploy/" + name
		}
	}
	return sources
}

// readVersion asks the program, so that a file's name cannot disagree with `mapek version`.
func (b *bundle) readVersion() error {
	info, err := buildinfo.Read(bytes.NewReader(b.files[program]))
	if err != nil {
		return err
	}
	b.version = strings.TrimPrefix(info.Main.Version, "v")
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			b.committed, err = time.Parse(time.RFC3339, setting.Value)
			return err
		}
	}
	return errors.New("the version comes from git: build in a clone")
}
