// Package kubefetch saves a Kubernetes cluster's history as the files that package kubehistory reads:
// the present objects from the API server, and the past from kube-state-metrics in Prometheus.
package kubefetch

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
)

const (
	objectsFile = "kubernetes.json.gz"
	seriesFile  = "kube-state-metrics.json.gz"
)

// Options say where the sources are.
type Options struct {
	// Kubeconfig and Context are found as kubectl finds them, unless they are given.
	Kubeconfig, Context string
	// Prometheus is nil for the present moment alone.
	Prometheus *endpoint.Client
	// Selector picks one cluster of several that share the Prometheus, as in cluster="prod".
	Selector string
}

// list is a kind of object to fetch.
type list struct {
	name, kind, version string
	// needed says that an empty list leaves nothing to estimate, and optional that it may be forbidden.
	needed, optional bool
}

var lists = []list{
	{name: "nodes", kind: "Node", version: "v1", needed: true},
	{name: "pods", kind: "Pod", version: "v1", needed: true},
	{name: "poddisruptionbudgets", kind: "PodDisruptionBudget", version: "policy/v1"},
	{name: "persistentvolumeclaims", kind: "PersistentVolumeClaim", version: "v1", optional: true},
	{name: "persistentvolumes", kind: "PersistentVolume", version: "v1", optional: true},
}

func (l list) path() string {
	if l.version == "v1" {
		return "/api/v1/" + l.name
	}
	return "/apis/" + l.version + "/" + l.name
}

// Fetch writes its files into a folder, and returns their paths. It only reads, and its errors name the source.
func Fetch(ctx context.Context, dir string, since, until time.Time, options Options) ([]string, error) {
	objects := filepath.Join(dir, objectsFile)
	if err := save(objects, func(to *bufio.Writer) error { return fetchObjects(ctx, to, options) }); err != nil {
		return nil, fmt.Errorf("the Kubernetes API server: %w", err)
	}
	if options.Prometheus == nil {
		return []string{objects}, nil
	}
	series := filepath.Join(dir, seriesFile)
	if err := save(
		series,
		func(to *bufio.Writer) error { return fetchSeries(ctx, to, since, until, options) },
	); err != nil {
		// Alone, the objects would pass for a whole history.
		return nil, errors.Join(fmt.Errorf("kube-state-metrics in Prometheus: %w", err), os.Remove(objects))
	}
	return []string{objects, series}, nil
}

// save writes a gzipped file, or leaves none. The writer keeps its first error, so write need not check any.
func save(path string, write func(*bufio.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
	buffered := bufio.NewWriterSize(zipped, 64<<10)
	if err := errors.Join(write(buffered), buffered.Flush(), zipped.Close(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func fetchObjects(ctx context.Context, to *bufio.Writer, options Options) error {
	lister, err := kubernetes.NewLister(options.Kubeconfig, options.Context)
	if err != nil {
		return err
	}
	for _, l := range lists {
		count, err := fetchList(ctx, to, lister, l)
		switch {
		case l.optional && errors.Is(err, kubernetes.ErrForbidden): // the reader lists what it assumes instead
		case err != nil:
			return fmt.Errorf("cannot list the %s: %w", l.name, err)
		case count == 0 && l.needed && (l.kind == "Node" || options.Prometheus == nil):
			return fmt.Errorf("it has no %s", l.name)
		}
	}
	return nil
}

// fetchList writes a typed list with only the fields that a simulation needs, and so with no secret.
func fetchList(ctx context.Context, to *bufio.Writer, lister *kubernetes.Lister, l list) (count int, err error) {
	fmt.Fprintf(to, `{"apiVersion":%q,"kind":"%sList","items":[`, l.version, l.kind)
	err = lister.List(ctx, l.path(), func(page []byte) error {
		return kubehistory.Scan(bytes.NewReader(page), func(object kubehistory.Object) error {
			if object.Kind != l.kind {
				return errors.New("the answer is not that of an API server")
			}
			if count > 0 {
				fmt.Fprint(to, ",")
			}
			count++
			_, err := fmt.Fprintf(to, "\n%s", object.JSON)
			return err
		})
	})
	fmt.Fprint(to, "]}\n")
	return count, err
}
