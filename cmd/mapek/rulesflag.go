package main

import "github.com/mapek-project/mapek/rules"

// loadRules returns the rules that a --rules flag names: a file or a folder, or the built-in
// energy rules when it is empty.
func loadRules(path string) (*rules.Set, error) {
	if path == "" {
		return rules.Energy(), nil
	}
	return rules.Load(path)
}
