// Package site holds what a cluster's own records say about its machines, and turns that into a
// cluster to simulate. It imports no simulator, so that every reader of history can use it.
package site

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Host is one machine, as far as a source describes it.
type Host struct {
	Name string
	// Cores are those that the scheduler hands out, which may be hardware threads.
	Cores int
	// ThreadsPerCore is how many of those make one physical core, or 0 if that is unknown.
	ThreadsPerCore int
	// Guess says how much of that is made up.
	Guess Guess
	// MemoryMB is 0 if it is unknown.
	MemoryMB knowledge.Megabytes
	// Resources are what it offers beside cores and memory, such as GPUs.
	Resources knowledge.Amounts
	Labels    map[string]string
	// Year is when its hardware came out, or 0 if that is unknown.
	Year int
	// Readings are what a meter showed, if the source has any.
	Readings []Reading
	// ProcessorReadings are of its processors and memory alone, as RAPL gives them.
	ProcessorReadings []Reading
	// Off lists when it really was off, down or not yet there, if the source says.
	Off []Span
}

// Guess is what no source has said of a host's size. It widens the range of the host's power.
type Guess uint8

const (
	// SizeKnown is for a host whose cores a source gives.
	SizeKnown Guess = iota
	// SizeGuessed is for a real host, which may have half or twice the cores.
	SizeGuessed
	// HostGuessed is for a share of the cores that the work needs. The real hosts may be fewer and larger.
	HostGuessed
)

// Reading is what a host drew at some load.
type Reading struct {
	// Load runs from 0 for idle to 1 for every core busy.
	Load  float64
	Watts knowledge.Watts
}

// Span is a stretch of real time. A zero From is before any history, and a zero To after it.
type Span struct{ From, To time.Time }

// Assumption is a sentence that says what was taken for granted because no source gave it.
type Assumption string

// Inventory is the hosts that some files describe.
type Inventory struct {
	Hosts       []Host
	Assumptions []Assumption
	// PowersDown says that the cluster switches idle hosts off by itself, at times that the files do not give.
	PowersDown bool
}
