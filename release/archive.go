package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
)

func (b *bundle) folderName() string {
	return fmt.Sprintf("mapek_%s_%s_%s", b.version, b.os(), b.arch())
}

func (b *bundle) archiveName() string { return b.folderName() + ".tar.gz" }

// archive returns the files in one folder, with no trace of who packed them or when.
func (b *bundle) archive() ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		header := tar.Header{Name: path.Join(b.folderName(), name), Mode: 0o644, Size: int64(len(b.files[name])), ModTime: b.committed}
		if name == program {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(b.files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}
