package sandbox

import (
	"golang.org/x/sys/unix"

	"github.com/troupe/troupe/internal/protect"
)

// olderCalls are those that newer architectures have dropped.
func olderCalls() map[int32]fileCall {
	first, second := place{absent, 0}, place{absent, 1}
	return map[int32]fileCall{
		unix.SYS_OPEN:     {file: first, flags: 1},
		unix.SYS_CREAT:    {file: first, use: protect.Write},
		unix.SYS_MKDIR:    {file: first, use: protect.Create},
		unix.SYS_MKNOD:    {file: first, use: protect.Create},
		unix.SYS_CHMOD:    {file: first, use: protect.Write},
		unix.SYS_CHOWN:    {file: first, use: protect.Write},
		unix.SYS_LCHOWN:   {file: first, use: protect.Write},
		unix.SYS_UNLINK:   {file: first, use: protect.Remove},
		unix.SYS_RMDIR:    {file: first, use: protect.Remove},
		unix.SYS_SYMLINK:  {file: second, use: protect.Place},
		unix.SYS_LINK:     {file: first, use: protect.Write, to: &second},
		unix.SYS_RENAME:   {file: first, use: protect.Remove, to: &second},
		unix.SYS_RENAMEAT: {file: place{0, 1}, use: protect.Remove, to: &place{2, 3}},
	}
}
