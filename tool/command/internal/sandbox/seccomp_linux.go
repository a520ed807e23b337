package sandbox

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	load      = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	ifAtLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
	verdict   = unix.BPF_RET | unix.BPF_K

	numberField, architectureField, firstArgumentField = 0, 4, 16 // offsets in struct seccomp_data
	firstX32Call                                       = 1 << 30
)

// architecture is 0 where the filters have not been written.
func architecture() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	case "riscv64":
		return unix.AUDIT_ARCH_RISCV64
	}
	return 0
}

// addFilter applies to this thread, and to the processes that it starts.
func addFilter(filter []unix.SockFilter, flags uintptr) (listener int, err error) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// forbidSockets closes what Landlock leaves open: multipath TCP, TCP Fast Open,
// UDP, and the Unix sockets of services such as Docker. Socket pairs still work.
func forbidSockets() error {
	if architecture() == 0 {
		return nil // Landlock's rule for TCP stands alone.
	}
	// Jt and Jf count the instructions to skip. Every jump leads to the last.
	filter := []unix.SockFilter{
		{Code: load, K: architectureField},
		{Code: ifEqual, K: architecture(), Jf: 5},
		{Code: load, K: numberField},
		{Code: ifAtLeast, K: firstX32Call, Jt: 3},
		{Code: ifEqual, K: unix.SYS_SOCKET, Jt: 2},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 1}, // A ring can make sockets.
		{Code: verdict, K: unix.SECCOMP_RET_ALLOW},
		{Code: verdict, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	_, err := addFilter(filter, 0)
	return err
}
