package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/troupe/troupe/internal/protect"
)

// A fileCall says what a system call does to which file.
type fileCall struct {
	file place
	use  protect.Use
	// flags, if not 0, is the argument with the flags of open, which then decide the use.
	flags int
	// to, if set, is a new name for the file.
	to *place
}

// A place gives the arguments that hold a folder's descriptor and a path from there.
type place struct{ dir, path int }

const absent = -1

var fileCalls = func() map[int32]fileCall {
	at, descriptor := place{0, 1}, place{0, absent}
	calls := map[int32]fileCall{
		unix.SYS_OPENAT:    {file: at, flags: 2},
		unix.SYS_OPENAT2:   {file: at, flags: 2},
		unix.SYS_MKDIRAT:   {file: at, use: protect.Create},
		unix.SYS_MKNODAT:   {file: at, use: protect.Create},
		unix.SYS_TRUNCATE:  {file: place{absent, 0}, use: protect.Write},
		unix.SYS_FCHMOD:    {file: descriptor, use: protect.Write},
		unix.SYS_FCHOWN:    {file: descriptor, use: protect.Write},
		unix.SYS_FCHMODAT:  {file: at, use: protect.Write},
		unix.SYS_FCHMODAT2: {file: at, use: protect.Write},
		unix.SYS_FCHOWNAT:  {file: at, use: protect.Write},
		unix.SYS_UNLINKAT:  {file: at, use: protect.Remove},
		unix.SYS_SYMLINKAT: {file: place{1, 2}, use: protect.Place},
		unix.SYS_LINKAT:    {file: at, use: protect.Write, to: &place{2, 3}},
		unix.SYS_RENAMEAT2: {file: at, use: protect.Remove, to: &place{2, 3}},
	}
	maps.Copy(calls, olderCalls())
	return calls
}()

// errHidden is a process that cannot be looked into, such as one of another user.
var errHidden = errors.New("the call cannot be read")

func (c fileCall) check(q *question) error {
	use := c.use
	if c.flags != 0 {
		flags, err := q.openFlags(c.flags)
		switch {
		case err != nil:
			return err
		case flags&(unix.O_PATH|unix.O_DIRECTORY) != 0 && flags&unix.O_CREAT == 0:
			return nil // No file's content is reached.
		case flags&(unix.O_ACCMODE|unix.O_TRUNC) != 0:
			use = protect.Write
		case flags&unix.O_CREAT != 0:
			use = protect.Create
		}
	}
	if q.number == unix.SYS_RENAMEAT2 && q.args[4]&unix.RENAME_EXCHANGE != 0 {
		use = protect.Place
	}
	caller, path, err := q.locate(c.file)
	if err != nil {
		return err
	}
	if err := explained(caller, path, use); err != nil || c.to == nil {
		return err
	}
	if use = protect.Place; caller.IsFile(path) {
		use = protect.Remove
	}
	if caller, path, err = q.locate(*c.to); err != nil {
		return err
	}
	return explained(caller, path, use)
}

func explained(caller protect.Caller, path string, use protect.Use) error {
	if err := protect.Check(caller, path, use); err != nil {
		return fmt.Errorf("%.200q %w", path, err)
	}
	return nil
}

func (q *question) openFlags(argument int) (uint64, error) {
	if q.number != unix.SYS_OPENAT2 {
		return q.args[argument], nil
	}
	how := make([]byte, 8) // They come first in struct open_how.
	if _, err := readMemory(int(q.pid), q.args[argument], how); err != nil {
		return 0, errHidden
	}
	return binary.NativeEndian.Uint64(how), nil
}

func (q *question) locate(p place) (caller protect.Caller, path string, err error) {
	caller.PID = int(q.pid)
	if p.path != absent {
		if path, err = readText(caller.PID, q.args[p.path]); err != nil || strings.HasPrefix(path, "/") {
			return caller, path, err
		}
	}
	link := fmt.Sprintf("/proc/%d/cwd", q.pid)
	if p.dir != absent && int32(q.args[p.dir]) != unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/fd/%d", q.pid, int32(q.args[p.dir]))
	}
	if caller.Dir, err = os.Readlink(link); errors.Is(err, os.ErrPermission) {
		err = errHidden
	}
	return caller, path, err
}

// readText reads in small aligned blocks, since the next page may not exist.
func readText(pid int, address uint64) (string, error) {
	var text []byte
	var block [256]byte
	for len(text) < unix.PathMax {
		n, err := readMemory(pid, address, block[:len(block)-int(address%uint64(len(block)))])
		if err != nil || n == 0 {
			return "", errHidden
		}
		part, _, ended := bytes.Cut(block[:n], []byte{0})
		if text, address = append(text, part...), address+uint64(n); ended {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

func readMemory(pid int, address uint64, into []byte) (int, error) {
	local := []unix.Iovec{{Base: &into[0]}}
	local[0].SetLen(len(into))
	return unix.ProcessVMReadv(pid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}
