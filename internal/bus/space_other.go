//go:build !(linux || darwin || freebsd)

package bus

func freeSpace(string) (bytes uint64, known bool) { return 0, false }
