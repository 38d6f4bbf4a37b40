package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// site is a folder of generated inputs, with the loop that runs there and what has been timed so far.
type site struct {
	bench    *bench
	folder   string
	size     inputSize
	generate generator
	// effector accepts every action, and does nothing.
	effector *httptest.Server
	// loop is nil while none runs.
	loop *loopProcess
	// newFiles counts the names that $new has given.
	newFiles int
	efforts  []namedEffort
}

func newSite(b *bench, folder string, size inputSize) (*site, error) {
	s := &site{bench: b, folder: folder, size: size, generate: newGenerator(size)}
	if err := s.generate.writeFiles(folder); err != nil {
		return nil, err
	}
	s.effector = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	// No sensor confirms an action here, and a host that has just been woken must be free to sleep again.
	config := fmt.Sprintf("mode: approve\nsafety: {confirm: false, budget: {least_on: 0s}}\n"+
		"effectors: [{name: all, actions: ['*'], webhook: {url: %q}}]\n", s.effector.URL)
	if err := os.WriteFile(filepath.Join(folder, "site.yaml"), []byte(config), 0o600); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) close() {
	if s.loop != nil {
		_, _ = s.stopLoop() // an earlier error has ended the section
	}
	s.effector.Close()
}

func (s *site) dataDir() string { return filepath.Join(s.folder, "data") }

// expand splits a call into words, and fills in its $names.
func (s *site) expand(call string) (words []string, err error) {
	fill := func(name string) string {
		value, failure := s.lookUp(name)
		err = cmp.Or(err, failure)
		return value
	}
	for word := range strings.FieldsSeq(call) {
		words = append(words, os.Expand(word, fill))
	}
	return words, err
}

func (s *site) lookUp(name string) (string, error) {
	switch name {
	case "dir":
		return s.folder, nil
	case "data":
		return s.dataDir(), nil
	case "new":
		s.newFiles++
		return filepath.Join(s.folder, "new"+strconv.Itoa(s.newFiles)), nil
	case "simulated":
		return strconv.Itoa(s.size.simulated), nil
	case "matrix":
		return strconv.Itoa(s.size.matrix), nil
	case "plan":
		return s.awaitingPlan()
	default:
		return "", fmt.Errorf("there is no $%s", name)
	}
}

func (s *site) awaitingPlan() (string, error) {
	var answer bytes.Buffer
	if err := s.loop.ask(s.bench.ctx, http.MethodGet, "/v1/page?view=rules", body{}, &answer); err != nil {
		return "", err
	}
	var page struct {
		Awaiting struct{ First []struct{ ID string } }
	}
	if err := json.Unmarshal(answer.Bytes(), &page); err != nil {
		return "", err
	}
	if len(page.Awaiting.First) == 0 {
		return "", errors.New("no plan awaits approval")
	}
	return page.Awaiting.First[0].ID, nil
}

// request calls a route, with a body that suits it.
func (s *site) request(method, path string) error {
	var text bytes.Buffer
	mediaType := "application/json"
	switch method + " " + path {
	case "POST /v1/events":
		return s.send(s.generate.loadEvents)
	case "POST /v1/alertmanager":
		s.generate.alerts(&text)
	case "POST /v1/commands":
		text.WriteString(`{"order":"pause_shrinking"}`)
	}
	return s.loop.ask(s.bench.ctx, method, path, body{mediaType, text.Bytes()}, io.Discard)
}

// send posts some lines of events, in batches as a sensor would.
func (s *site) send(writeEvents func(io.Writer)) error {
	const batchSize = 2500
	var text bytes.Buffer
	writeEvents(&text)
	for lines := range slices.Chunk(slices.Collect(bytes.Lines(text.Bytes())), batchSize) {
		batch := body{"application/x-ndjson", bytes.Join(lines, nil)}
		if err := s.loop.ask(s.bench.ctx, http.MethodPost, "/v1/events", batch, io.Discard); err != nil {
			return err
		}
	}
	return nil
}

// timeIntake starts a loop, and tells it of the cluster.
func (s *site) timeIntake() (err error) {
	began := time.Now()
	s.loop, err = startLoop(s.bench, s.folder, s.dataDir())
	if err != nil {
		return err
	}
	g := s.generate
	reports := []func(io.Writer){g.hostEvents, g.taskEvents}
	reports = append(reports, slices.Repeat([]func(io.Writer){g.usageEvents, g.loadEvents}, s.size.rounds)...)
	for _, report := range reports {
		if err := s.send(report); err != nil {
			return err
		}
	}
	taken := effort{cpu: s.loop.awaitQuiet(), wait: time.Since(began)}
	s.note("`run`, to take in the cluster and plan", taken)
	return nil
}

func (s *site) timeIdleness() error {
	const seconds = 4
	before := s.loop.cpu()
	time.Sleep(seconds * time.Second)
	s.note("`run`, each idle second", effort{cpu: (s.loop.cpu() - before) / seconds})
	return nil
}

// timeRestart leaves the loop stopped.
func (s *site) timeRestart() error {
	before := s.loop.cpu()
	began := time.Now()
	whole, err := s.stopLoop()
	if err != nil {
		return err
	}
	stopping := effort{whole.cpu - before, time.Since(began), whole.megabytes}
	s.note("`run`, to stop; its peak over all of the above", stopping)

	began = time.Now()
	s.loop, err = startLoop(s.bench, s.folder, s.dataDir())
	if err != nil {
		return err
	}
	taken := effort{cpu: s.loop.cpu(), wait: time.Since(began)}
	whole, err = s.stopLoop()
	taken.megabytes = whole.megabytes
	s.note("`run`, to start again", taken)
	return err
}

func (s *site) stopLoop() (effort, error) {
	running := s.loop
	s.loop = nil
	return running.stop()
}
