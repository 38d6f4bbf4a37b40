// Package compat holds the tests of the two promises in docs/reference/compatibility.md: a program written
// against a release keeps working, and what a release has stored opens in every later one.
//
// The tests compare this version with three records in testdata. cmd/mapek keeps a like record of its
// commands and flags.
//
//   - api.txt has a line for each promised Go name. No line may be lost or changed, each name that the
//     manual or an example shows must be there, and no promised signature may have an internal type.
//   - keys.txt has a line for each JSON key of a logged record. No key may be lost or change its type.
//   - releases has a folder for each release, with a data folder, a backup of a crashed loop, a recording,
//     and what that release said of them. Nothing of that may be lost, all that was pending must carry on,
//     and verify must find no difference. Each release records the same story of 45 minutes,
//     which grows with what a release can store.
//
// The first command records new names and keys, and never drops a line. The second is run at each release,
// and never overwrites one.
//
//	go test ./internal/testkit/compat -run Kept -update
//	go test ./internal/testkit/compat -run RecordRelease -release v1.2.0
//
// To change a format in a way that an older release would misread, raise bus.Format or statefile.Format,
// and keep reading the old one. Never edit a release's folder. If a change is meant to decide the recorded
// story differently, have the test expect that difference, and say so in the changelog.
package compat
