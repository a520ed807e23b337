package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/troupe/troupe/internal/protect"
)

// CanWatch reports whether this system can keep a process from troupe's own files.
// It cannot if this program is itself watched, as the kernel allows one listener.
func CanWatch() bool { return canWatch() }

var canWatch = sync.OnceValue(func() (can bool) {
	// Some containers forbid the reading of memory, which would otherwise fail on this address.
	if _, err := readMemory(os.Getpid(), 0, []byte{0}); !errors.Is(err, unix.EFAULT) || architecture() == 0 {
		return false
	}
	if _, err := os.Readlink("/proc/self/cwd"); err != nil {
		return false
	}
	onDoomedThread(func() {
		listener, err := listen()
		can = err == nil && unix.Close(listener) == nil
	})
	return can
})

// GainsRights reports whether a program gets rights that a watch would keep from it, as
// sudo does. The kernel filters a user's calls only if the user gives up gaining any.
func GainsRights(program string) bool {
	info, err := os.Stat(program)
	if err != nil || os.Geteuid() == 0 {
		return false
	}
	_, err = unix.Getxattr(program, "security.capability", nil)
	target, _ := filepath.EvalSymlinks(program)
	return err == nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || filepath.Base(target) == "snap"
}

// listen makes each call that names a file wait for an answer through the listener.
func listen() (listener int, err error) {
	when := func(value, action uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: ifEqual, K: value, Jf: 1}, {Code: verdict, K: action}}
	}
	allow := unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ALLOW}
	filter := []unix.SockFilter{{Code: load, K: architectureField}, {Code: ifEqual, K: architecture(), Jt: 1}, allow, {Code: load, K: numberField}}
	for number := range fileCalls {
		filter = append(filter, when(uint32(number), unix.SECCOMP_RET_USER_NOTIF)...)
	}
	filter = slices.Concat(filter,
		// These open files unseen. Programs do without them, as on an older kernel.
		when(unix.SYS_IO_URING_SETUP, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)),
		when(unix.SYS_OPEN_BY_HANDLE_AT, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)),
		// A program such as gpg would hide its memory, and so the names in its calls.
		[]unix.SockFilter{{Code: ifEqual, K: unix.SYS_PRCTL, Jt: 1}, allow, {Code: load, K: firstArgumentField}},
		when(unix.PR_SET_DUMPABLE, unix.SECCOMP_RET_ERRNO),
		[]unix.SockFilter{allow},
	)
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	if listener, err = addFilter(filter, flags); !errors.Is(err, unix.EACCES) {
		return listener, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	return addFilter(filter, flags)
}

// begin watches this thread and the processes that it starts, until all have ended.
// With strict, a call whose names cannot be read is refused.
func (w *Watch) begin(strict bool) error {
	listener, err := listen()
	if err != nil {
		return fmt.Errorf("watch its files: %w", err)
	}
	// Since Linux 6.6, this lets a question and its answer stay on one processor.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	go w.serve(listener, strict)
	return nil
}

// A question is the kernel's struct seccomp_notif.
type question struct {
	id     uint64
	pid, _ uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// An answer is the kernel's struct seccomp_notif_resp.
type answer struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func (w *Watch) serve(listener int, strict bool) {
	defer func() { _ = unix.Close(listener) }() // Any later call then fails.
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var q question
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&q))); errno {
		case 0:
		case unix.EINTR, unix.ENOENT: // The caller was interrupted.
			continue
		default:
			return
		}
		a := answer{id: q.id, errno: -int32(w.judge(&q, strict))}
		if a.errno == 0 {
			a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		for errno := unix.EINTR; errno == unix.EINTR; {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&a)))
		}
	}
}

// judge returns 0 for a call that may go on.
func (w *Watch) judge(q *question, strict bool) unix.Errno {
	switch err := fileCalls[q.number].check(q); {
	case protect.Refused(err):
		w.refusal.CompareAndSwap(nil, &err)
		return unix.EACCES
	case errors.Is(err, unix.ENAMETOOLONG): // The caller may reach what is too deep to look at.
		return unix.ENAMETOOLONG
	case strict && errors.Is(err, errHidden):
		return unix.EACCES
	}
	return 0 // Any other obstacle will stop the call itself.
}
