// Package compat holds the tests of the two promises in docs/reference/compatibility.md: a program written
// against a release keeps working, and what a release has stored opens in every later one.
package compat
