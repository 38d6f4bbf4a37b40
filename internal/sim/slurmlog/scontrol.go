package slurmlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// reasonTime matches who gave a node its reason, and captures when.
var reasonTime = regexp.MustCompile(` Reason=.*?\[[^\s@\]]*@([^\]]+)\]`)

func isNodeRecord(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "NodeName=") }

// readScontrol reads scontrol show nodes, which gives a node one line or several.
func (f *nodeFiles) readScontrol(name string, text io.Reader) error {
	var record strings.Builder
	finish := func() error {
		if record.Len() == 0 {
			return nil
		}
		r := slurmtext.Record(record.String())
		record.Reset()
		if err := f.addRecord(r); err != nil {
			return fmt.Errorf("the node %s: %w", humantext.Quote(r.Value("NodeName")), err)
		}
		return nil
	}
	err := eachLine(name, text, func(line string) (err error) {
		if isNodeRecord(line) {
			err = finish()
		}
		if record.Len() == 0 && !isNodeRecord(line) && strings.Contains(strings.ToLower(line), "cputot=") {
			return errors.New("this node lacks its NodeName=; " + nodesCommand)
		}
		if (isNodeRecord(line) || record.Len() > 0) && record.Len() < maxLineBytes {
			record.WriteString(strings.Join(strings.Fields(line), " "))
			record.WriteByte(' ')
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := finish(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (f *nodeFiles) addRecord(r slurmtext.Record) error {
	var failure error
	count := func(key string) int {
		number, err := slurmtext.ParseCount(r.Value(key))
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s=%s: %w", key, humantext.Quote(r.Value(key)), err))
		}
		return number
	}
	total := count("CPUTot")
	s := sighting{
		name:       r.Value("NodeName"),
		partitions: r.Value("Partitions"),
		generic:    r.Value("Gres"),
		state:      r.Value("State"),
		cores:      cmp.Or(count("CPUEfctv"), total),
		threads:    count("ThreadsPerCore"),
		megabytes:  max(count("RealMemory")-count("MemSpecLimit"), 0),
		since:      timeOrZero(r.Value("LastBusyTime")),
	}
	if total == count("Sockets")*count("CoresPerSocket") { // Slurm hands out whole cores
		s.threads = 1
	}
	if found := reasonTime.FindStringSubmatch(string(r)); found != nil && timeOrZero(found[1]).After(s.since) {
		s.since = timeOrZero(found[1])
	}
	// AveWatts is not read, since nothing says under what load the node drew it.
	watts, _ := slurmtext.ParseCount(r.Value("CurrentWatts")) // or n/s
	s.reading = readingOf(watts, count("CPUAlloc"), s.cores)
	if failure != nil {
		return failure
	}
	if s.cores == 0 {
		return errors.New("it has no CPUTot, so the text is cut short or is not scontrol's; " + nodesCommand)
	}
	return f.add(s)
}
