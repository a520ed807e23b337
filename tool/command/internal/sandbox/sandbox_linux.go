package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Available reports whether this system can confine a process.
func Available() bool { return landlockVersion() >= firstWithTCP }

// Start is cmd.Start under a policy and a watch, either of which may be nil. The limits
// are set on one thread, which starts the child and then ends. Until Start returns, the
// child could trace that thread, so under a policy it must wait for a sign, such as the
// end of its input, before it runs anything untrusted.
func Start(cmd *exec.Cmd, policy *Policy, watch *Watch) error {
	if policy != nil && !Available() {
		return ErrUnavailable
	}
	var err error
	thread := onDoomedThread(func() {
		if policy != nil {
			err = confineThread(*policy)
		}
		if err == nil && watch != nil {
			err = watch.begin(policy != nil)
		}
		if err != nil {
			err = fmt.Errorf("confine the command: %w", err)
			return
		}
		err = cmd.Start()
	})
	for policy != nil && unix.Tgkill(unix.Getpid(), thread, 0) == nil {
		time.Sleep(50 * time.Microsecond)
	}
	return err
}

// onDoomedThread calls f on a thread that runs nothing afterwards, and returns its id.
func onDoomedThread(f func()) int {
	finished := make(chan int)
	go func() {
		runtime.LockOSThread() // Go ends a thread whose goroutine exits while locked.
		thread := unix.Gettid()
		if thread != unix.Getpid() {
			f()
		} else { // The main thread cannot end. Holding it makes Go choose another.
			thread = onDoomedThread(f)
			runtime.UnlockOSThread()
		}
		finished <- thread
	}()
	return <-finished
}

func confineThread(policy Policy) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	if err := restrictFiles(policy); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := forbidSockets(); err != nil {
		return fmt.Errorf("forbid sockets: %w", err)
	}
	return nil
}

// dropCapabilities keeps root from going around Landlock. It may still use files
// that belong to others, as in a folder mounted into a container.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}
