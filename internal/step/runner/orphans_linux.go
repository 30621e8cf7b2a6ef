package runner

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// orphanPatience is how long to wait for killed processes. One that hangs in the kernel must not hold up the report.
	orphanPatience = 5 * time.Second
	orphanPoll     = 5 * time.Millisecond
)

// adoptOrphans makes this process the parent of any descendant whose own parent ends, as the first process
// of a container is. So a command cannot leave anything behind, not even with setsid.
func adoptOrphans() error {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// killOrphans ends all descendants of this process. No command may be running any more.
// It reports whether they are all gone.
func killOrphans() (areGone bool) {
	deadline := time.Now().Add(orphanPatience)
	for reapChildren() {
		if time.Now().After(deadline) {
			return false
		}
		// The children of these are adopted, and are killed in the next pass.
		for _, pid := range childProcesses() {
			_ = unix.Kill(pid, unix.SIGKILL) // The next pass shows whether it has ended.
		}
		time.Sleep(orphanPoll)
	}
	return true
}

// reapChildren collects the children that have ended, and reports whether any others are left.
func reapChildren() (anyLeft bool) {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if pid <= 0 {
			return err == nil
		}
	}
}

func childProcesses() (pids []int) {
	ourChild := fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())
	entries, _ := os.ReadDir("/proc") // Without it, they end with the container.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if err == nil && bytes.Contains(status, ourChild) {
			pids = append(pids, pid)
		}
	}
	return pids
}
