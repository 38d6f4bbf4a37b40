// Command embed runs the loop inside a program. It manages a toy pool of workers, which is both
// its collector and its dispatcher, until the pool has caught up with its queue.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

//go:embed pool.yaml
var poolRules string

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	set, err := rules.Parse(knowledge.RuleFile{Name: "pool.yaml", Text: poolRules})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workers := &pool{caughtUp: stop}
	live, err := loop.Start(ctx, loop.LiveOptions{
		Options: loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
			if d, ok := record.Decision(); ok {
				fmt.Fprintln(out, d.Kind, d.Name, d.State)
			}
			return nil
		}},
		Collectors: []loop.Collector{workers},
		Effectors: []loop.Effector{{
			// Without ModeAct, the loop would only say what it would do.
			Effector:   knowledge.Effector{Name: "pool", Actions: []string{"resize"}, Mode: knowledge.ModeAct},
			Dispatcher: workers,
		}},
	})
	if err != nil {
		return err
	}
	<-live.Done()
	if err := live.Close(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, "workers:", workers.size.Load())
	return err
}

// pool gets ten jobs at every beat, and each worker finishes three.
type pool struct {
	size     atomic.Int64
	caughtUp func()
}

// Collect implements [loop.Collector].
func (p *pool) Collect(ctx context.Context, submit func(context.Context, ...knowledge.Event) error) error {
	beat := time.Tick(20 * time.Millisecond)
	for waiting := int64(10); waiting > 0; waiting += 10 - 3*p.size.Load() {
		data := knowledge.Data{
			{Name: "waiting", Value: knowledge.Number(float64(waiting))},
			{Name: "workers", Value: knowledge.Number(float64(p.size.Load()))},
		}
		if err := submit(ctx, knowledge.Event{Type: "queue", Subject: "mail", Data: data}); err != nil {
			return err
		}
		<-beat
	}
	p.caughtUp()
	return nil
}

// Dispatch implements [loop.Dispatcher]. An action may come twice, so it sets a size rather than adding to one.
func (p *pool) Dispatch(_ context.Context, action *knowledge.Action) error {
	size, ok := action.With.Get("size").Number()
	if !ok {
		return fmt.Errorf("%s needs a size", action.Name)
	}
	p.size.Store(int64(size))
	return nil
}
