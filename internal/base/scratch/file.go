// Package scratch keeps in the temporary folder what would take too much memory.
package scratch

import "os"

// Create returns a file with no name, which cannot outlive the process, however that ends.
// Windows refuses this, and there [Discard] removes it.
func Create() (*os.File, error) {
	file, err := os.CreateTemp("", "mapek-scratch-")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

// Discard releases a file from [Create].
func Discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
