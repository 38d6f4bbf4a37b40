// Package manual reads the repository's Markdown pages, for the tests that hold them to the truth.
//
// TestManual in cmd/mapek follows each page from top to bottom, in an empty folder. Commands and flags that the text
// names must exist. A block's language, and the marks after it, say what the test does with the block:
//
//	console          runs it and compares the output. A line of "..." stands for any lines, and a live
//	                 loop's times and ids may differ.
//	console finds    also expects the exit status 1
//	console varies   lets numbers differ
//	sh run           runs it and expects success
//	sh background    starts that "mapek run" on a free port, for the rest of the page
//	yaml             checks it as rules, rule tests, a config, a cluster or a workflow, by its keys
//	yaml wrong       expects a mistake
//	yaml continues   checks it together with the block before
//	text timeline    runs it as a rule test of the YAML block before, and expects exactly the decisions shown
//	json, jsonl, csv parses it
//	go               finds it in a program under examples
//
// A block of any language is saved for the commands that follow if it has the mark file=NAME, or the first line
// "# NAME.yaml". With the mark not-run, the test only parses the flags and arguments of the block's mapek lines.
// The sh blocks of the pages on installing, contributing, compatibility and benchmarks all count as not-run.
package manual
