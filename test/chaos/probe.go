package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

//go:embed probe.sh
var probeScript []byte

// probe is the script with which a command looks around in its Pod, and the files that it writes.
type probe struct{ dir string }

func (p probe) path() string { return filepath.Join(p.dir, "probe.sh") }

func (p probe) install() error {
	return errors.Join(os.WriteFile(p.path(), probeScript, 0o600), os.Mkdir(filepath.Join(p.dir, "locks"), 0o700))
}

func (p probe) visits() (visits []checker.Visit) {
	text, _ := os.ReadFile(filepath.Join(p.dir, "visits")) // Without it, the check of the visits fails.
	for line := range strings.Lines(string(text)) {
		var visit checker.Visit
		_, _ = fmt.Sscan(line, &visit.Pod, &visit.Run, &visit.Step, &visit.Found) // The last may be left out.
		visits = append(visits, visit)
	}
	return visits
}

// survivors returns the processes that the script has left, and that nothing has killed.
func (p probe) survivors() (alive []checker.Workload, err error) {
	locks, err := os.ReadDir(filepath.Join(p.dir, "locks"))
	if err != nil {
		return nil, err
	}
	for _, entry := range locks {
		lock := flock.New(filepath.Join(p.dir, "locks", entry.Name()))
		isFree, err := lock.TryLock()
		if err := errors.Join(err, lock.Close()); err != nil {
			return nil, err
		}
		if !isFree {
			alive = append(alive, checker.Workload{Kind: "process in", Name: entry.Name()})
		}
	}
	return alive, nil
}
