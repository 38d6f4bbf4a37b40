package slurm

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConstraints(t *testing.T) {
	for constraint, want := range map[string]bool{
		"": true, "a": true, "c": false, "a&b": true, "a,c": false, "c|b": true, "[c|a]": true, "!a": false, "!c&a": true,
		"a|b&c": false, "a|(b&c)": true, "(c|d)&a": false, "[c*2&d*1]": true,
	} {
		assert.Equal(t, want, satisfies([]string{"a", "b"}, constraint), constraint)
	}
}

func TestTimeLimits(t *testing.T) {
	for text, want := range map[string]time.Duration{"5:00": 5 * time.Minute, "1-02:00:03": 26*time.Hour + 3*time.Second, "UNLIMITED": 0, "NOT_SET": 0} {
		limit, err := parseLimit(text)
		require.NoError(t, err)
		assert.Equal(t, want, limit)
	}
}

// FuzzSurvey puts any text in place of a field, or of a command's whole answer.
func FuzzSurvey(f *testing.F) {
	columns := append(append([]string{"ExcNodes", "sinfo", "squeue", "scontrol"}, nodeColumns...), jobColumns...)
	for i, text := range []string{"n[1-2]", "1-9:2%3", "gres:gpu:a:2(S:0)", "(a|b)&!c", "cpu=1,mem=4G,node=2", "1-02:00:00", "0/1/0/1", reserved("n1", 0, time.Hour)} {
		for column := i; column < len(columns); column += 3 {
			f.Add(column, text, column+1, "2")
		}
	}
	f.Fuzz(func(t *testing.T, first int, text string, second int, other string) {
		a, b := columns[uint(first)%uint(len(columns))], columns[uint(second)%uint(len(columns))]
		s := &standIn{
			nodes: []fields{asleep("n1", a, text), busy("n2", 4, b, other), asleep("n3", "Reason", "repair")},
			jobs:  []fields{pending("1", 16, a, text, b, other)},
		}
		c := s.cluster()
		c.run = func(ctx context.Context, program string, args ...string) (string, error) {
			if program == a {
				return text + "SuspendTimeout=1\n", nil
			}
			return s.run(ctx, program, args...)
		}
		got, err := c.Survey(t.Context())
		if err != nil {
			return
		}
		for _, n := range got.Nodes {
			require.True(t, n.Taken >= 0 && n.Taken <= n.Cores && n.Percent >= 0 && n.Percent <= 100, "%+v", n)
		}
		require.NotContains(t, strings.Fields(toWake(got)), "n3")
	})
}
