package archive

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/operator/archive/store"
	"github.com/sop-operator/sop-operator/internal/run/evidence"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

const (
	// logLines and logLength bound the end that is kept of each attempt's log.
	logLines   = 200
	logLength  = 16 * limits.KiB
	logTimeout = 10 * time.Second
	// logLag is how long the last lines of a living Pod may take to reach the node's log file.
	logLag = 500 * time.Millisecond
)

// addLogs reads the logs that an entry does not have yet. It goes on after a Pod whose log cannot be read.
func (a *archive) addLogs(ctx context.Context, entry *store.Entry) (failure error) {
	const mostFailures = 5
	kept := map[string]bool{}
	for _, log := range entry.Logs {
		kept[record.LogName(log.Pod, log.Section)] = true
	}
	failures := 0
	for _, pod := range record.LoggedPods(entry.Run) {
		if kept[pod.Name] || failures == mostFailures {
			continue
		}
		missing := slices.DeleteFunc(pod.Sections, func(section steplog.Section) bool {
			return kept[record.LogName(pod.Name, section)]
		})
		// The sections of a Pod that was carried over are kept with the run that it has worked for.
		wantsWholeLog := pod.Carried && !isSurelyShared(entry.Run, pod.Name)
		if len(missing) == 0 && !wantsWholeLog {
			continue
		}
		err := a.addLogsOf(ctx, entry, pod.Name, missing)
		if err != nil && !apierrors.IsNotFound(err) {
			failure = fmt.Errorf("reading the log of Pod %s: %w", pod.Name, err)
			failures++
		}
	}
	return failure
}

// isSurelyShared reports whether a Pod goes on after an attempt. In format 1, one that stands in for a pool's does too.
func isSurelyShared(run *v1alpha1.SOPRun, pod string) bool {
	return run.Status.Definition.Format == v1alpha1.Format2 || podspec.IsFromPool(pod)
}

// addLogsOf adds the sections of attempts that have ended. Their Pod may be alive, and at work on a later one.
func (a *archive) addLogsOf(ctx context.Context, entry *store.Entry, pod string, sections []steplog.Section) error {
	tails, err := a.readTails(ctx, entry.Run.Namespace, pod, sections)
	if err == nil && tails.IsCutShort {
		// Either the rest is on its way, or the Pod has died and this is all.
		time.Sleep(logLag)
		tails, err = a.readTails(ctx, entry.Run.Namespace, pod, sections)
	}
	if err != nil {
		return err
	}
	if tails.Unmarked != nil && !isSurelyShared(entry.Run, pod) {
		addLog(entry, pod, "", tails.Unmarked.Bytes())
		return nil
	}
	for _, section := range sections {
		addLog(entry, pod, section, tails.Of[section].Bytes())
	}
	return nil
}

func (a *archive) readTails(
	ctx context.Context, namespace, pod string, sections []steplog.Section,
) (steplog.Tails, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	options := &corev1.PodLogOptions{Container: string(podspec.Step)}
	log, err := a.pods.Pods(namespace).GetLogs(pod, options).Stream(ctx)
	if err != nil {
		return steplog.Tails{}, err
	}
	defer log.Close()
	return steplog.ReadTails(log, sections, steplog.Limit{Lines: logLines, Bytes: int(logLength)})
}

func addLog(entry *store.Entry, pod string, section steplog.Section, text []byte) {
	entry.NewLogs[record.LogName(pod, section)] = bytes.Clone(text)
	entry.Logs = append(entry.Logs, record.Log{Pod: pod, Section: section, SHA256: evidence.Digest(text)})
}
