package slurmlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

var (
	// bareSinfoRow matches a row of sinfo that counts CPUs as allocated, idle, other and total.
	bareSinfoRow = regexp.MustCompile(`^[\w.\[\],-]+\|(.*\|)?\d+/\d+/\d+/\d+(\||$)`)
	// sinfoDate matches the line that sinfo --long puts above its header.
	sinfoDate = regexp.MustCompile(`^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}`)
	numerals  = regexp.MustCompile(`^[\d+/:]+$`)
)

// sinfoCounts are the columns of sinfo that hold numbers.
var sinfoCounts = []string{"nodes", "cpus", "cpus(a/i/o/t)", "s:c:t", "memory", "threads"}

func isSinfoHeader(t *table) bool {
	// sinfo writes its headers in capitals, which tells them from those of a CSV about hosts.
	own := t.has("avail", "s:c:t", "cpus(a/i/o/t)", "nodes(a/i/o/t)") ||
		t.has("partition", "cpus", "state", "nodes", "memory", "gres") && t.header == strings.ToUpper(t.header)
	return t.has("nodelist", "hostnames") && own
}

// readSinfo reads any of sinfo's tables that has a header and names the nodes.
func (f *nodeFiles) readSinfo(name string, text io.Reader) error {
	var t *table
	return eachLine(name, text, func(line string) error {
		if isBlank(line) || sinfoDate.MatchString(line) || strings.HasPrefix(line, "CLUSTER: ") {
			return nil
		}
		if header := sinfoHeader(line); header != nil {
			t = header
			return nil
		}
		switch {
		case t == nil && bareSinfoRow.MatchString(line):
			return errors.New("no header says what the columns are; leave out --noheader, or " + nodesCommand)
		case t == nil:
			return nil
		}
		cells, err := t.row(line)
		if err == nil {
			err = f.addRow(t, cells)
		}
		if err != nil && !isEmptyPartition(t, line) {
			return fmt.Errorf("%w; %s", err, nodesCommand)
		}
		return nil
	})
}

// sinfoHeader returns nil for any other line.
func sinfoHeader(line string) *table {
	if upper := strings.ToUpper(line); !strings.Contains(upper, "NODELIST") && !strings.Contains(upper, "HOSTNAMES") {
		return nil
	}
	t := newTable(line)
	if !isSinfoHeader(t) {
		return nil
	}
	t.fits = func(column int, text string) bool {
		if slices.Contains(sinfoCounts, t.names[column]) {
			return numerals.MatchString(text)
		}
		return isFreeText(t.names[column]) || !strings.Contains(text, " ")
	}
	return t
}

// isEmptyPartition reports whether a row lacks only its list of nodes, of which it counts none.
func isEmptyPartition(t *table, line string) bool {
	cells := t.cut(line)
	return len(cells) == len(t.names)-1 && slices.ContainsFunc(cells, func(cell string) bool {
		return cell == "n/a" || cell == "0/0/0/0"
	})
}

func (f *nodeFiles) addRow(t *table, cells []string) error {
	text := func(names ...string) string {
		if at := t.column(names...); at >= 0 {
			return strings.TrimSpace(cells[at])
		}
		return ""
	}
	var failure error
	// numbers reads a cell such as 16, 16+, 2:8:2 or 0/16/0/16.
	numbers := func(name string, count int) []int {
		all := make([]int, count)
		if isUnset(text(name)) {
			return all
		}
		f.atLeast = f.atLeast || strings.Contains(text(name), "+")
		parts := strings.FieldsFunc(text(name), func(r rune) bool { return strings.ContainsRune("+:/", r) })
		for i := range all {
			number, err := strconv.ParseUint(strings.Join(parts[min(i, len(parts)):min(i+1, len(parts))], ""), 10, 30)
			if err != nil || len(parts) != count {
				failure = fmt.Errorf("%s %s: %w", strings.ToUpper(name), humantext.Quote(text(name)), errNoCount)
			}
			all[i] = int(number)
		}
		return all
	}

	list := text("nodelist", "hostnames")
	names, err := slurmtext.ExpandHosts(list)
	if err != nil {
		return fmt.Errorf("the list of nodes %s may be cut short: %w", humantext.Quote(list), err)
	}
	layout := numbers("s:c:t", 3)
	cores := min(layout[0]*layout[1], maxNodeCores+1)
	s := sighting{
		partitions: text("partition"),
		generic:    text("gres"),
		state:      text("statecomplete", "state"),
		megabytes:  numbers("memory", 1)[0],
		threads:    cmp.Or(layout[2], numbers("threads", 1)[0]),
		cores:      cmp.Or(numbers("cpus", 1)[0], numbers("cpus(a/i/o/t)", 4)[3]/max(len(names), 1), cores*layout[2]),
		since:      timeOrZero(text("timestamp")),
	}
	if s.cores == cores && cores > 0 { // Slurm hands out whole cores
		s.threads = 1
	}
	if counted := numbers("nodes", 1)[0]; counted > len(names) {
		return fmt.Errorf("the row counts %d nodes and names %d, so its list is cut short", counted, len(names))
	}
	for _, s.name = range names {
		failure = cmp.Or(failure, f.add(s))
	}
	return failure
}
