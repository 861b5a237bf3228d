//go:build unix

package connlimit

import "syscall"

// descriptors is how many files the process may have open.
func descriptors() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 1024 // The usual default.
	}
	return uint64(limit.Cur) //nolint:unconvert // It is signed on FreeBSD.
}
