package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/troupe/troupe/internal/protect"
)

// olderCalls are those that newer architectures have dropped.
func olderCalls() map[int32]fileCall {
	return map[int32]fileCall{unix.SYS_RENAMEAT: {file: place{0, 1}, use: protect.Remove, to: &place{2, 3}}}
}
