package batchsim

import (
	"slices"
	"sort"
	"time"
)

// backlog holds the waiting jobs, in the order of their submission. The tasks of an array make one
// group, so the scheduler passes over thousands of them in one step.
type backlog struct {
	groups []group
	size   int
}

// group is jobs that follow each other in a backlog and ask for the same.
type group struct {
	request
	jobs []*job
}

// request is all that the scheduler reads of a waiting job.
type request struct {
	cores int
	limit time.Duration
}

func (j *job) request() request { return request{cores: j.Cores, limit: j.Limit} }

// add takes a job that was submitted after all those that wait.
func (b *backlog) add(j *job) {
	last := len(b.groups) - 1
	if last < 0 || b.groups[last].request != j.request() {
		b.groups = append(b.groups, group{request: j.request()})
		last++
	}
	b.groups[last].jobs = append(b.groups[last].jobs, j)
	b.size++
}

// putBack gives a job its old place, in a group of its own. That may divide another.
func (b *backlog) putBack(j *job) {
	place := sort.Search(len(b.groups), func(i int) bool { return b.groups[i].jobs[0].number > j.number })
	if place > 0 {
		before := &b.groups[place-1]
		cut := sort.Search(len(before.jobs), func(i int) bool { return before.jobs[i].number > j.number })
		rest := group{request: before.request, jobs: before.jobs[cut:]}
		before.jobs = slices.Clip(before.jobs[:cut])
		if len(rest.jobs) > 0 {
			b.groups = slices.Insert(b.groups, place, rest)
		}
	}
	b.groups = slices.Insert(b.groups, place, group{request: j.request(), jobs: []*job{j}})
	b.size++
}

// take removes the first job of a group, and the group with its last job.
func (b *backlog) take(index int) *job {
	g := &b.groups[index]
	first := g.jobs[0]
	g.jobs = g.jobs[1:]
	b.size--
	switch {
	case len(g.jobs) > 0:
	case index == 0:
		b.groups = b.groups[1:]
	default:
		b.groups = slices.Delete(b.groups, index, index+1)
	}
	return first
}
