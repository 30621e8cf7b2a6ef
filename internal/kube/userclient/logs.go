package userclient

import (
	"bytes"
	"context"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/steplog"
)

// longestTail bounds the last lines of a section, which are held in memory.
const longestTail = int(1024 * limits.KiB)

// LogOptions say how much of a log to read. Only one of them may be set.
type LogOptions struct {
	// Follow goes on until the attempt ends.
	Follow bool
	// TailLines is how many of the last lines are read. With 0, all are.
	TailLines int
}

// Log opens what an attempt has printed. If its Pod is gone, that is the end of it, which the archive has kept.
//
// Only the log itself says whether it has sections: a run in format 1 shares a new Pod if it finds its pool empty.
func (c *Client) Log(ctx context.Context, attempt PodAttempt, options LogOptions) (io.ReadCloser, error) {
	part, err := c.partOf(ctx, attempt)
	if apierrors.IsNotFound(err) {
		// The Pod has gone with the run that it worked for.
		return c.archivedLog(ctx, attempt.Pod, err)
	}
	if err != nil {
		return nil, err
	}

	// The Pod outlives an attempt, so there is nothing to wait for once that has ended.
	follow := options.Follow && attempt.source.isOpen
	log, err := c.podLog(ctx, attempt.Pod, corev1.PodLogOptions{Follow: follow})
	if apierrors.IsNotFound(err) {
		return c.archivedSection(ctx, attempt.Pod, part, err)
	}
	if err != nil {
		return nil, err
	}
	section := steplog.NewReader(log, part, func() (io.ReadCloser, error) {
		return c.podLog(ctx, attempt.Pod, corev1.PodLogOptions{})
	})
	if options.TailLines == 0 {
		return readCloser{Reader: section, Closer: log}, nil
	}

	defer log.Close()
	tail := steplog.NewTail(steplog.Limit{Lines: options.TailLines, Bytes: longestTail})
	if _, err := io.Copy(tail, section); err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(tail.Bytes())), nil
}

func (c *Client) podLog(ctx context.Context, pod string, options corev1.PodLogOptions) (io.ReadCloser, error) {
	core, err := corev1client.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	options.Container = string(podspec.Step)
	return core.Pods(c.Namespace).GetLogs(pod, &options).Stream(ctx)
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (c *Client) archivedSection(
	ctx context.Context, pod string, part steplog.Selection, gone error,
) (io.ReadCloser, error) {
	if part.After > 0 {
		// The archive keeps an item's retries as one text, which goes with the first.
		return nil, gone
	}
	log, err := c.archivedLog(ctx, record.LogName(pod, part.Section), gone)
	if apierrors.IsNotFound(err) {
		// A log without sections is kept under the name of its Pod.
		return c.archivedLog(ctx, pod, gone)
	}
	return log, err
}

// partOf returns an attempt's part of its Pod's log. An attempt that a resumed run has carried over may have another
// number there, so it is looked up in the run that made it.
func (c *Client) partOf(ctx context.Context, attempt PodAttempt) (steplog.Selection, error) {
	run := attempt.source.run
	number := attempt.source.attempt
	part := attempt.Part
	if run.Status.Definition.Format != v1alpha1.Format2 {
		// It cannot be resumed with other steps.
		return part, nil
	}
	visited := map[string]bool{}
	for isCarried(run, number) {
		visited[run.Name] = true
		earlier, err := c.Record(ctx, run.Spec.Resume.Run)
		if err != nil {
			return part, err
		}
		carried := run.Status.Steps[number-1]
		run = earlier.Run
		index := slices.IndexFunc(run.Status.Steps, func(result v1alpha1.StepResult) bool {
			return isSameAttempt(result, carried)
		})
		if index < 0 || visited[run.Name] {
			// Another run has taken the name.
			return part, apierrors.NewNotFound(corev1.Resource("pods"), attempt.Pod)
		}
		number = int32(index + 1)
		part.Section = steplog.OfAttempt(number)
		if item := attempt.source.item; item != nil {
			part.Section = steplog.OfItem(number, *item)
		}
	}
	return part, nil
}

func isCarried(run *v1alpha1.SOPRun, attempt int32) bool {
	return run.Spec.Resume != nil && int(attempt) <= len(run.Status.Steps) && run.Status.Steps[attempt-1].Carried
}

func isSameAttempt(a, b v1alpha1.StepResult) bool {
	return a.ID == b.ID && a.Pod == b.Pod && a.At != nil && b.At != nil && a.At.Equal(&b.At.MicroTime)
}
