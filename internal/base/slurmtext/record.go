package slurmtext

import "strings"

// Record is a line of `scontrol --oneliner show`, which is made of words such as "NodeCnt=3".
type Record string

// Value returns that of the first word with a key, since free text comes last. It is empty if not set.
func (r Record) Value(key string) string {
	rest, first := strings.CutPrefix(string(r), key+"=")
	if !first {
		_, rest, _ = strings.Cut(string(r), " "+key+"=")
	}
	value, _, _ := strings.Cut(rest, " ")
	return UnlessUnset(strings.TrimSpace(value))
}
