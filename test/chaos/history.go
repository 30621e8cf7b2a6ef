package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// compactEvery is also the least time for which etcd keeps a version.
const compactEvery = 2 * time.Minute

// history is every version of the runs and approvals, from etcd itself: an API server that restarts has forgotten them.
type history struct {
	etcd etcd
	// file gets each version whole, for whoever looks into a failure.
	file *os.File
	// revision is that of the last change that was read.
	revision atomic.Int64

	mutex         sync.Mutex
	writes, items []checker.Write
	// latest has the last version of each trigger's first run by its id.
	latest map[string]checker.Write
	// open has the names of the approvals that exist.
	open map[string]bool
	// liveItems has the last version of each item's run that exists, by its key in etcd.
	liveItems map[string]checker.Write
	// keptPod names the Pod that has most recently claimed an attempt after it had finished another.
	keptPod string
}

// follow reads until the context ends. It calls fail if it has missed a version.
func follow(ctx context.Context, dir string, fail func(error)) (*history, error) {
	file, err := os.Create(filepath.Join(dir, "history.jsonl"))
	if err != nil {
		return nil, err
	}
	h := &history{
		etcd:      newEtcd(dir),
		file:      file,
		latest:    map[string]checker.Write{},
		open:      map[string]bool{},
		liveItems: map[string]checker.Write{},
	}
	go func() {
		defer file.Close()
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			err := h.etcd.watch(ctx, "/registry/sop-operator.io", h.revision.Load()+1, h.read)
			if errors.Is(err, errCompacted) {
				fail(err)
			}
		}
	}()
	return h, nil
}

// compact keeps etcd small. The API server does that only if it lives for ten minutes.
func (h *history) compact(ctx context.Context) {
	for ctx.Err() == nil {
		read := h.revision.Load()
		time.Sleep(compactEvery)
		_ = h.etcd.compact(ctx, read) // If etcd is down, the next one makes up for it.
	}
}

func (h *history) read(c change) {
	defer h.revision.Store(c.KV.Revision)
	key := string(c.KV.Key)
	if c.Type == "DELETE" {
		fmt.Fprintf(h.file, `{"revision": %d, "deleted": %q}`+"\n", c.KV.Revision, key)
		h.remove(key, c.KV.Revision)
		return
	}
	fmt.Fprintf(h.file, `{"revision": %d, "object": %s}`+"\n", c.KV.Revision, bytes.TrimSpace(c.KV.Value))
	w := checker.Write{Revision: c.KV.Revision}
	if json.Unmarshal(c.KV.Value, &w) == nil {
		h.add(key, w)
	}
}

func (h *history) add(key string, w checker.Write) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case w.IsItem():
		h.items = append(h.items, w)
		h.liveItems[key] = w
	case w.IsResume():
		h.writes = append(h.writes, w)
	case w.Kind == "SOPRun":
		h.writes = append(h.writes, w)
		h.latest[w.Spec.Payload.ID] = w
	case w.Kind == "SOPApproval":
		h.writes = append(h.writes, w)
		h.open[w.Metadata.Name] = true
	}
	attempt := w.Status.Attempt
	inSamePod := func(result checker.StepResult) bool { return result.Pod == attempt.Claim.Pod }
	if attempt.Job != "" && attempt.Claim.Pod != "" && slices.ContainsFunc(w.Status.Steps, inSamePod) {
		h.keptPod = attempt.Claim.Pod
	}
}

// remove notes the deletion of an item's run. The checker does not ask about other deletions.
func (h *history) remove(key string, revision int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if w, isItem := h.liveItems[key]; isItem {
		w.Deleted = true
		w.Revision = revision
		h.items = append(h.items, w)
		delete(h.liveItems, key)
	}
}

// run returns a trigger's run, and whether the approval that it waits for exists.
func (h *history) run(id string) (run checker.Write, asks bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	run = h.latest[id]
	return run, h.open[run.Status.Approval]
}

func (h *history) lastKeptPod() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.keptPod
}

// all makes no copy, since a write is never changed once it is in a list.
func (h *history) all() (writes, items []checker.Write) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clip(h.writes), slices.Clip(h.items)
}
