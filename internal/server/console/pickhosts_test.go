package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/loop"
)

var machineRoom = hostLabels{
	"node01": {"rack": "r1"}, "node02": {"rack": "r1", "gpu": "a100"}, "node10": {"rack": "r2", "gpu": ""},
	"h1": nil, "h10": nil, "odd[1]": nil, "odd1": nil, "login.example.org": nil, "west/w1": nil,
}

func TestHostsArePickedByNamePatternAndLabel(t *testing.T) {
	for _, c := range []struct {
		patterns string
		labels   map[string]string
		want     string
	}{
		{"h1", nil, "h1"},
		{"h10 h1 h1", nil, "h1 h10"},
		{"h?", nil, "h1"},
		{"node*", nil, "node01 node02 node10"},
		{"node[01-02,10]", nil, "node01 node02 node10"},
		{"node[01-02],h*", nil, "h1 h10 node01 node02"},
		{"n*[1-2]", nil, "node01 node02"},
		{"w*", nil, "west/w1"},
		{"odd[1]", nil, "odd[1]"},
		{"", map[string]string{"rack": "r1"}, "node01 node02"},
		{"", map[string]string{"rack": "r1", "gpu": "a100"}, "node02"},
		{"", map[string]string{"gpu": ""}, "node10"},
		{"*1", map[string]string{"rack": "r1"}, "node01"},
	} {
		hosts, err := pickHosts(machineRoom, strings.Fields(c.patterns), c.labels)
		require.NoError(t, err, c.patterns)
		assert.Equal(t, c.want, strings.Join(hosts, " "), "%s %v", c.patterns, c.labels)
	}
}

func TestASlipPicksNoHostAtAll(t *testing.T) {
	for _, c := range []struct {
		patterns []string
		labels   map[string]string
		sort     error
		says     string
	}{
		{[]string{"h1", "ndoe01"}, nil, ErrNotFound, `there is no host "ndoe01" (try "node01")`},
		{[]string{"login"}, nil, ErrNotFound, `(try "login.example.org")`},
		{[]string{"node[01-03]"}, nil, ErrNotFound, `there is no host "node03"`},
		{[]string{"gpu*"}, nil, ErrNotFound, `no host matches "gpu*"; the loop knows h1, h10, `},
		{[]string{"node[01-"}, nil, loop.ErrInvalid, "its brackets do not match"},
		{[]string{"node[a-c]"}, nil, loop.ErrInvalid, "no range of numbers"},
		{[]string{""}, map[string]string{"rack": "r1"}, loop.ErrInvalid, "names no host"},
		{[]string{"n[1-999][1-999]"}, nil, loop.ErrInvalid, "more than"},
		{slices.Repeat([]string{"h*"}, maxWildcards+1), nil, loop.ErrInvalid, "at most 256 patterns"},
		{nil, map[string]string{"rack": "r3"}, ErrNotFound, `no host has the label "rack=r3"; its values are r1, r2`},
		{nil, map[string]string{"rakc": "r1"}, ErrNotFound, `no host has the label "rakc" (try "rack")`},
		{[]string{"h*"}, map[string]string{"rack": "r1"}, ErrNotFound, `none of h1, h10 has the label "rack"`},
	} {
		_, err := pickHosts(machineRoom, c.patterns, c.labels)
		require.ErrorIs(t, err, c.sort, c.says)
		assert.ErrorContains(t, err, c.says)
	}
}

func FuzzPickHosts(f *testing.F) {
	for _, pattern := range []string{"h1", "node[01-02],h*", "*", `\`, "[", "h[1,10]?", ",", "(,"} {
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		hosts, err := pickHosts(machineRoom, []string{pattern}, nil)
		require.Equal(t, err != nil, len(hosts) == 0, "a pattern picks some hosts, or is refused")
		for _, host := range hosts {
			require.Contains(t, machineRoom, host)
		}
	})
}

func BenchmarkPickHosts(b *testing.B) {
	for _, size := range []int{30, 5000} {
		known := hostLabels{}
		for i := range size {
			known[fmt.Sprintf("node%04d", i)] = map[string]string{"rack": fmt.Sprint("r", i/40)}
		}
		patterns := []string{fmt.Sprintf("node[0000-%04d]", size-1), "node*"}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := pickHosts(known, patterns, map[string]string{"rack": "r0"})
				require.NoError(b, err)
			}
		})
	}
}
