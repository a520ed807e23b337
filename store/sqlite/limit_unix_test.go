//go:build linux || darwin

package sqlite

import "syscall"

func limitFileSize(on bool) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if limit.Cur = limit.Max; on {
		limit.Cur = 500_000
	}
	return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
}
