package console

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// A page shows the end of a log, up to this many lines and bytes.
const (
	logLines  = 1000
	logLength = int(256 * limits.KiB)
)

type stepLog struct {
	Heading, Pod, Problem string
	logEnd
}

// logEnd is the end of a log. IsCut says that there is more before it.
type logEnd struct {
	Text  string
	IsCut bool
}

func (s *scope) log(ctx context.Context, attempt userclient.PodAttempt) *stepLog {
	log := &stepLog{Pod: attempt.Pod}
	// One line more tells whether there are earlier ones.
	stream, err := s.Cluster.Log(ctx, attempt, userclient.LogOptions{TailLines: logLines + 1})
	if err == nil {
		defer stream.Close()
		log.logEnd, err = readEnd(stream)
	}
	switch {
	case apierrors.IsNotFound(err):
		log.Problem = "The Pod is gone, and its log with it."
	case apierrors.IsForbidden(err):
		log.Problem = "You may not read logs here. The role sop-operator-logs allows it."
	case err != nil:
		log.Problem = "The log could not be read to its end: " + Explain(err)
	case log.Text == "":
		log.Problem = "The step has printed nothing."
	}
	return log
}

// readEnd reads a log of any size, and holds little more than its end in memory.
// After an error, it also returns the end of what it has read.
func readEnd(stream io.Reader) (logEnd, error) {
	var held bytes.Buffer
	var err error
	isCut := false
	for err == nil {
		_, err = io.CopyN(&held, stream, int64(logLength))
		if excess := held.Len() - logLength; excess > 0 {
			held.Next(excess)
			isCut = true
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}

	text := strings.ReplaceAll(held.String(), "\r\n", "\n")
	if isCut {
		text = withoutBrokenStart(text)
	}
	kept := lastLines(text, logLines)
	return logEnd{Text: kept, IsCut: isCut || len(kept) < len(text)}, err
}

// withoutBrokenStart drops what a cut has left of a line. Of a very long line, it drops only a broken character.
func withoutBrokenStart(text string) string {
	const longLine = 1000
	if end := strings.IndexByte(text, '\n'); end >= 0 && end < longLine {
		return text[end+1:]
	}
	return strings.TrimLeftFunc(text, func(r rune) bool { return r == utf8.RuneError })
}

func lastLines(text string, count int) string {
	start := len(strings.TrimSuffix(text, "\n"))
	for range count {
		start = strings.LastIndexByte(text[:start], '\n')
		if start < 0 {
			return text
		}
	}
	return text[start+1:]
}
