//go:build linux || darwin || freebsd

package bus

import "syscall"

func freeSpace(folder string) (bytes uint64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	return uint64(disk.Bavail) * uint64(disk.Bsize), err == nil //nolint:unconvert // the types differ between systems
}
