// Command grule does the job of `mapek replay --json` with the grule rule engine, for the threshold
// rules that docs/concepts/benchmarks.md times. It is a module of its own, so mapek does not depend on grule.
//
//	grule RULES.yaml EVENTS.jsonl
package main

import (
	"fmt"
	"os"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: grule RULES.yaml EVENTS.jsonl")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "grule:", err)
		os.Exit(2)
	}
}

func run(rulesPath, eventsPath string) error {
	ruleFile, err := os.ReadFile(rulesPath)
	if err != nil {
		return err
	}
	base, err := compile(ruleFile)
	if err != nil {
		return fmt.Errorf("%s: %w", rulesPath, err)
	}
	events, err := os.Open(eventsPath)
	if err != nil {
		return err
	}
	defer events.Close() //nolint:errcheck // it is only read
	return replay(base, events, os.Stdout)
}
