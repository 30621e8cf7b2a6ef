// Package steplog keeps the logs of attempts apart, where one Pod does several of them.
//
// Each attempt's part of the Pod's log is between two marker lines. They start with a control character that
// the step's own output cannot have, so no text that a step prints can pass for one.
package steplog

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

const (
	// mark is the record separator. In a step's output, markSymbol takes its place.
	mark       = "\x1e"
	markSymbol = "␞"

	beginPrefix = mark + "--- begin of "
	endPrefix   = mark + "--- end of "
)

// Section names the part of a log that belongs to one attempt, or to one item with all its retries.
type Section string

// OfAttempt returns the section of one of a run's attempts.
func OfAttempt(attempt int32) Section { return Section(fmt.Sprintf("attempt %d", attempt)) }

// OfItem returns the section of an item. The attempt is that of the step with for_each.
func OfItem(attempt, index int32) Section {
	return Section(fmt.Sprintf("attempt %d, item %d", attempt, index))
}

// Writer writes a log with sections. Several goroutines may use it.
type Writer struct {
	mutex sync.Mutex
	out   io.Writer
	// isInLine is set while the last line has no end yet.
	isInLine bool
}

// NewWriter returns one that writes to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Begin starts a section.
func (w *Writer) Begin(section Section) { w.writeMarker(beginPrefix, section) }

// End closes a section.
func (w *Writer) End(section Section) { w.writeMarker(endPrefix, section) }

func (w *Writer) writeMarker(prefix string, section Section) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	line := prefix + string(section) + "\n"
	if w.isInLine {
		line = "\n" + line
	}
	w.isInLine = false
	_, _ = io.WriteString(w.out, line) // A step goes on without its log.
}

func (w *Writer) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.isInLine = text[len(text)-1] != '\n'
	if _, err := w.out.Write(bytes.ReplaceAll(text, []byte(mark), []byte(markSymbol))); err != nil {
		return 0, err
	}
	return len(text), nil
}
