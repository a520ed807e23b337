package sandbox

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// forbidSockets closes what Landlock leaves open: multipath TCP, TCP Fast Open,
// UDP, and the Unix sockets of services such as Docker. Socket pairs still work.
func forbidSockets() error {
	var architecture uint32
	switch runtime.GOARCH {
	case "amd64":
		architecture = unix.AUDIT_ARCH_X86_64
	case "arm64":
		architecture = unix.AUDIT_ARCH_AARCH64
	case "riscv64":
		architecture = unix.AUDIT_ARCH_RISCV64
	default:
		return nil // Landlock's rule for TCP stands alone.
	}
	const (
		load      = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifAtLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		verdict   = unix.BPF_RET | unix.BPF_K

		numberField, architectureField = 0, 4 // offsets in struct seccomp_data
		firstX32Call                   = 1 << 30
	)
	// Jt and Jf count the instructions to skip. Every jump leads to the last.
	filter := []unix.SockFilter{
		{Code: load, K: architectureField},
		{Code: ifEqual, K: architecture, Jf: 5},
		{Code: load, K: numberField},
		{Code: ifAtLeast, K: firstX32Call, Jt: 3},
		{Code: ifEqual, K: unix.SYS_SOCKET, Jt: 2},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 1}, // A ring can make sockets.
		{Code: verdict, K: unix.SECCOMP_RET_ALLOW},
		{Code: verdict, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
