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
	"time"
)

func (b *bundle) folderName() string {
	return fmt.Sprintf("mapek_%s_%s_%s", b.version, b.os(), b.arch())
}

func (b *bundle) archiveName() string { return b.folderName() + ".tar.gz" }

// archive returns the files in one folder, with no trace of who packed them or when.
func (b *bundle) archive() ([]byte, error) { return pack(b.folderName(), b.files, b.committed) }

// pack returns a compressed tar file of one folder, whose files all have the same time.
func pack(folder string, files contents, modified time.Time) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		size := int64(len(files[name]))
		header := tar.Header{Name: path.Join(folder, name), Mode: 0o644, Size: size, ModTime: modified}
		if name == program {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}
