// Package testfile finds, reads and checks files of rule tests. Their format is in
// docs/reference/testing.md, and package testrun runs them.
package testfile

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Limits, which keep a slip of the hand from running for hours.
const (
	maxInputs = 1_000_000 // in one file
	maxLength = 400 * 24 * time.Hour
)

// Start is when every test begins: a midnight, so that periods counted from one begin with it.
var Start = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// File is a well-formed test file.
type File struct {
	Path string
	// Rules is the set under test. Files that one [Loader] reads share it if they name the same paths.
	Rules *rules.Set
	Tests []*Test

	document *yamlfile.Document
}

// Test is one test, ready to run unless it has mismatches.
type Test struct {
	Name string
	Line int
	// Rules is the file's set, with the test's params.
	Rules *rules.Set
	// Inputs are in time order.
	Inputs []Input
	Expect []Expectation
	// Acts says that actions start. The first of the Answers that matches one says how it ends.
	Acts    bool
	Answers []Answer
	// OwnAnswers counts the first of them, which are the test's own and not the file's.
	OwnAnswers int
	// Simulated is nil unless the test runs on a simulated cluster, which carries out its actions.
	Simulated *Simulated
	// End is the time of the last input or expectation.
	End time.Duration
	// Mismatches are where the test names what its rules do not have. They fail this test alone,
	// since a change to the rules is as likely a cause as a mistake in the file.
	Mismatches []Mismatch
}

// Input is something given to the loop: facts, events, a symptom or a request.
type Input struct {
	At   time.Duration
	Body knowledge.Body
}

// Mismatch is a name or value in a test that does not fit the rules.
type Mismatch struct {
	Place   yamlfile.Place
	Message string
}

// Check returns all that is wrong with the file that running it is not needed to find, as
// [yamlfile.Mistakes], or nil.
func (f *File) Check() error {
	for _, test := range f.Tests {
		for _, mismatch := range test.Mismatches {
			mismatch.Place.Report("%s", mismatch.Message)
		}
	}
	return f.document.Err()
}
