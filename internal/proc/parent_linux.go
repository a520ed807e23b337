package proc

import "syscall"

// dieWithParent asks the kernel to kill the child with its parent, and reports
// whether it can. That covers the child, though not its descendants, in images
// that have no shell for the guard.
func dieWithParent(attr *syscall.SysProcAttr) bool {
	attr.Pdeathsig = syscall.SIGKILL
	return true
}
