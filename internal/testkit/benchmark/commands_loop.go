package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/server/api/client"
)

// loopProcess is a `mapek run` with the built-in rules.
type loopProcess struct {
	command *exec.Cmd
	log     bytes.Buffer
	dataDir string
	url     string
}

// startLoop returns once the loop is ready, which is when it leaves its address in the data folder.
func startLoop(b *bench, folder, dataDir string) (*loopProcess, error) {
	ctx, cancel := context.WithTimeout(b.ctx, 5*time.Minute)
	defer cancel()
	l := &loopProcess{dataDir: dataDir}
	l.command = exec.CommandContext(b.ctx, b.mapek, "run", "--data", dataDir, "--listen", "127.0.0.1:0",
		"--config", filepath.Join(folder, "site.yaml"), "--log-level", "warn")
	l.command.Stderr = &l.log
	forgetPeak()
	if err := l.command.Start(); err != nil {
		return nil, err
	}
	for l.url == "" {
		if err := sleep.For(ctx, 5*time.Millisecond); err != nil {
			_, failure := l.stop()
			return nil, errors.Join(fmt.Errorf("the loop did not start: %w", err), failure)
		}
		address, _ := client.AddressIn(dataDir) // there is none at first
		l.url = address.URL
	}
	return l, nil
}

// stop returns what the process took over its whole life.
func (l *loopProcess) stop() (effort, error) {
	if err := errors.Join(l.command.Process.Signal(os.Interrupt), l.command.Wait()); err != nil {
		return effort{}, fmt.Errorf("mapek run: %w\n%s", err, &l.log)
	}
	return effortOf(l.command.ProcessState), nil
}

func (l *loopProcess) cpu() time.Duration { return cpuSoFar(l.command.Process.Pid) }

// awaitQuiet waits until the loop has next to nothing to do, and returns the CPU time that it has used by then.
// With no loop, it returns 0.
func (l *loopProcess) awaitQuiet() time.Duration {
	const pause, nextToNothing = 100 * time.Millisecond, 2 * time.Millisecond
	if l == nil {
		return 0
	}
	for {
		before := l.cpu()
		time.Sleep(pause)
		if now := l.cpu(); now-before < nextToNothing {
			return now
		}
	}
}

// body is what a request sends.
type body struct {
	mediaType string
	content   []byte
}

// ask copies the answer of a route to a writer. It tries again for as long as the loop is too busy.
func (l *loopProcess) ask(ctx context.Context, method, path string, sent body, answer io.Writer) error {
	for {
		err := l.askOnce(ctx, method, path, sent, answer)
		if !errors.Is(err, errBusy) {
			return err
		}
		if err := sleep.For(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

var errBusy = errors.New("the loop is busy")

func (l *loopProcess) askOnce(ctx context.Context, method, path string, sent body, answer io.Writer) error {
	token, err := os.ReadFile(filepath.Join(l.dataDir, "token"))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, l.url+path, bytes.NewReader(sent.content))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", sent.mediaType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted:
		_, err := io.Copy(answer, response.Body)
		return err
	case http.StatusTooManyRequests:
		return errBusy
	default:
		reason, _ := io.ReadAll(response.Body) // the status says enough without it
		return fmt.Errorf("%s: %s", response.Status, reason)
	}
}
