// Command release builds mapek's archives, Debian packages, Helm chart and checksums into dist/.
//
//	go -C release run . [-out FOLDER] [OS/ARCH...]
//
// The version is what Go derives from the checkout: its tag, or else a name for its commit. One
// commit and one version of Go always give the same bytes.
//
// It is a module of its own, so that mapek does not depend on what packages it.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

// checkout is relative to this folder, in which go runs the program and its tests.
const checkout = ".."

const checksumFile = "SHA256SUMS"

var platforms = []platform{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

func main() {
	log.SetFlags(0)
	out := flag.String("out", filepath.Join(checkout, "dist"), "the `folder` to write to; an earlier release there is replaced")
	flag.Parse()
	if err := run(*out, flag.Args()); err != nil {
		log.Fatal("release: ", err)
	}
}

func run(out string, names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	completions, err := generateCompletions(ctx)
	if err != nil {
		return err
	}
	artifacts := map[string][]byte{}
	var built *bundle
	for _, target := range chosen {
		log.Println("building", target)
		built, err = build(ctx, target, completions)
		if err != nil {
			return err
		}
		artifacts[built.archiveName()], err = built.archive()
		if err != nil {
			return err
		}
		if target.os() == "linux" {
			artifacts[built.debName()], err = built.deb()
			if err != nil {
				return err
			}
		}
	}
	artifacts[chartName(built.version)], err = chart(built.version, built.committed)
	if err != nil {
		return err
	}
	return publish(out, artifacts)
}

// choose returns the platforms named, or all of them.
func choose(names []string) (chosen []platform, err error) {
	if len(names) == 0 {
		return platforms, nil
	}
	for _, name := range names {
		if !slices.Contains(platforms, platform(name)) {
			return nil, fmt.Errorf("no platform %q: there are %v", name, platforms)
		}
		chosen = append(chosen, platform(name))
	}
	return chosen, nil
}

// publish replaces the release in a folder: the files that its checksums list, and no others.
func publish(out string, artifacts map[string][]byte) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	earlier, _ := os.ReadFile(filepath.Join(out, checksumFile)) // there may be none
	for line := range strings.Lines(string(earlier)) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok {
			if err := os.Remove(filepath.Join(out, filepath.Base(name))); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(artifacts)) {
		if err := os.WriteFile(filepath.Join(out, name), artifacts[name], 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(artifacts[name]), name)
	}
	fmt.Print(string(sums))
	return os.WriteFile(filepath.Join(out, checksumFile), sums, 0o644)
}
