package batchsim

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestABacklogKeepsItsJobsInTheOrderOfTheirSubmission(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b backlog
		var waiting, running []*job
		for number := range 60 {
			switch step := rapid.IntRange(0, 3).Draw(t, "step"); {
			case step == 0 && len(b.groups) > 0:
				taken := b.take(rapid.IntRange(0, len(b.groups)-1).Draw(t, "group"))
				waiting = slices.DeleteFunc(waiting, func(j *job) bool { return j == taken })
				running = append(running, taken)
			case step == 1 && len(running) > 0:
				b.putBack(running[0])
				waiting = append(waiting, running[0])
				slices.SortFunc(waiting, func(a, b *job) int { return a.number - b.number })
				running = running[1:]
			default:
				j := &job{Job: Job{Cores: rapid.IntRange(1, 2).Draw(t, "cores")}, number: number}
				b.add(j)
				waiting = append(waiting, j)
			}

			var listed []*job
			for _, g := range b.groups {
				require.NotEmpty(t, g.jobs)
				require.False(t, slices.ContainsFunc(g.jobs, func(j *job) bool { return j.request() != g.request }))
				listed = append(listed, g.jobs...)
			}
			require.True(t, slices.Equal(waiting, listed))
			require.Len(t, waiting, b.size)
		}
	})
}
