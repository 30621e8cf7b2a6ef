package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// silence is how long nothing must have been written to believe that nothing will be.
const silence = 90 * time.Second

// settle returns the record once nothing is left to do, or after a long silence.
func (l *load) settle(ctx context.Context) checker.Record {
	var allDone atomic.Bool
	go func() {
		l.people.Wait()
		allDone.Store(true)
	}()
	for changed := time.Now(); time.Since(changed) < silence && ctx.Err() == nil; {
		revision := l.history.revision.Load()
		wasDone := allDone.Load()
		time.Sleep(2 * time.Second)
		if l.history.revision.Load() != revision {
			changed = time.Now()
			continue
		}
		if !wasDone {
			continue
		}
		if record := l.snapshot(ctx); isSettled(record) {
			return record
		}
	}
	return l.snapshot(ctx)
}

func isSettled(record checker.Record) bool {
	return checker.NoneStuck(record) == nil && checker.NoItemLeft(record) == nil && checker.NothingAlive(record) == nil
}

// snapshot returns all that has happened so far, except to the archive.
func (l *load) snapshot(ctx context.Context) checker.Record {
	l.mutex.Lock()
	record := l.record
	record.Unanswered = maps.Clone(record.Unanswered)
	l.mutex.Unlock()

	record.History, record.Items = l.history.all()
	record.Visits = l.probe.visits()
	text, _ := os.ReadFile(l.actsFile()) // Without it, the check of the acts fails.
	for line := range strings.Lines(string(text)) {
		record.Acts = append(record.Acts, parseAct(line))
	}
	insist(ctx, func(ctx context.Context) error {
		workloads, errWorkloads := liveWorkloads(ctx, l.Rig)
		processes, errProcesses := l.probe.survivors()
		record.Alive = slices.Concat(workloads, processes)
		return errors.Join(errWorkloads, errProcesses)
	})
	return record
}
