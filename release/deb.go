package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
)

func (b *bundle) debName() string { return fmt.Sprintf("mapek_%s_%s.deb", b.version, b.arch()) }

// debVersion makes dpkg, like Go, put v1.0.0-rc.1 before v1.0.0.
func debVersion(version string) string { return strings.ReplaceAll(version, "-", "~") }

// deb returns the package that debian/nfpm.yaml describes.
func (b *bundle) deb() (_ []byte, err error) {
	stage, err := os.MkdirTemp("", "mapek-deb")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	for name, content := range b.files {
		if filepath.Ext(name) == ".service" {
			// The units in the checkout are for a program installed by hand.
			content = bytes.ReplaceAll(content, []byte("/usr/local/bin/mapek"), []byte("/usr/bin/mapek"))
		}
		if err := os.WriteFile(filepath.Join(stage, filepath.Base(name)), content, 0o644); err != nil {
			return nil, err
		}
	}
	variables := map[string]string{"STAGE": stage, "VERSION": debVersion(b.version), "ARCH": b.arch()}
	config, err := nfpm.ParseFileWithEnvMapping("debian/nfpm.yaml", func(name string) string { return variables[name] })
	if err != nil {
		return nil, err
	}
	config.MTime = b.committed
	var packed bytes.Buffer
	err = deb.Default.Package(&config.Info, &packed)
	return packed.Bytes(), err
}
