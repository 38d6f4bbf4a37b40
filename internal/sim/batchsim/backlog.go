package batchsim

import (
	"cmp"
	"slices"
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

// putBack gives a job its old place.
func (b *backlog) putBack(j *job) {
	var jobs []*job
	for _, g := range b.groups {
		jobs = append(jobs, g.jobs...)
	}
	place, _ := slices.BinarySearchFunc(jobs, j, func(a, b *job) int { return cmp.Compare(a.number, b.number) })
	*b = backlog{}
	for _, each := range slices.Insert(jobs, place, j) {
		b.add(each)
	}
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
