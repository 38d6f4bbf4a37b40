package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/replay"
	"github.com/mapek-project/mapek/knowledge"
)

// sensorsPast is the flags that fetch a period through a config's Prometheus sensors.
type sensorsPast struct {
	config, sinceText, untilText string
	since, until                 time.Time
}

func (p *sensorsPast) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&p.config, "config", "", "fetch events through the Prometheus sensors of this config `file`")
	flags.StringVar(&p.sinceText, "since", "", "with --config: from this `time`, or this long ago, such as 30d")
	flags.StringVar(&p.untilText, "until", "", "with --config: up to this `time`, or this long ago (default: now)")
}

func (p *sensorsPast) given() bool { return p.config != "" }

func (p *sensorsPast) check() (err error) {
	switch {
	case !p.given() && p.sinceText == "" && p.untilText == "":
		return nil
	case !p.given():
		return errors.New("--since and --until go with --config, whose Prometheus sensors are asked for that period")
	case p.sinceText == "":
		return errors.New("--config fetches events through its Prometheus sensors, and needs --since, such as 30d")
	}
	p.since, p.until, err = parsePeriod(p.sinceText, p.untilText, time.Now())
	return err
}

// fetch records each sensor's events in a folder, and adds those recordings to the files.
func (p *sensorsPast) fetch(ctx context.Context, folder string, files *replay.Files) error {
	loaded, err := config.Load(p.config)
	if err != nil {
		return err
	}
	files.Names = make(map[string]string)
	asked := 0
	for i, sensor := range loaded.Sensors {
		name := "sensor " + humantext.Quote(sensor.Name)
		warn := func(message string) {
			fmt.Fprintf(files.Trouble, "warning: %s: %s\n", name, humantext.Printable(message))
		}
		if _, isQuery := sensor.Source.(config.Query); !isQuery {
			warn("left out, as only a prometheus sensor has a past")
			continue
		}
		asked++
		path := filepath.Join(folder, strconv.Itoa(i)+".jsonl.gz")
		count, err := p.record(ctx, sensor, path, warn)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if count == 0 {
			warn("it gives no event in this period")
			continue
		}
		files.Paths = append(files.Paths, path)
		files.Names[path] = name
	}
	switch {
	case asked == 0:
		return fmt.Errorf("%s has no prometheus sensor to fetch events through", p.config)
	case len(files.Names) == 0:
		return fmt.Errorf("no sensor of %s gives an event from %s to %s",
			p.config, p.since.UTC().Format(time.RFC3339), p.until.UTC().Format(time.RFC3339))
	default:
		return nil
	}
}

func (p *sensorsPast) record(ctx context.Context, sensor config.Sensor, path string, warn func(string)) (int, error) {
	recording, err := events.Create(path)
	if err != nil {
		return 0, err
	}
	count := 0
	problem, err := sensors.Past(ctx, sensor, p.since, p.until, func(event knowledge.Event) error {
		count++
		return recording.Write(event)
	})
	if problem != nil {
		warn(problem.Error())
	}
	return count, errors.Join(err, recording.Close())
}
