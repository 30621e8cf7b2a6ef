package steplog

import (
	"errors"
	"io"
)

// Selection says what to read of a log. An item's section is there once for each time that the Pod has tried it.
type Selection struct {
	Section Section
	// After is how many of those times are left out.
	After int
	// Through is the time, counted from 1, at whose end the reading stops. With 0, it goes on to the end of the log.
	Through int
}

// Opener opens a log as it is now, without following it.
type Opener func() (io.ReadCloser, error)

// Reader reads one section of a log, which may still be growing.
//
// Text before the first marker belongs to the section if that marker is the section's end, because the kubelet has then
// rotated its beginning away. It also does if the log has no markers.
type Reader struct {
	scanner   scanner
	selection Selection
	reopen    Opener

	// hasStarted is set once the first token is read.
	hasStarted bool
	isInside   bool
	isDone     bool
	// times counts how often the section has begun.
	times  int
	unread []byte
}

// NewReader returns a reader of the selected text. If the log does not start with a marker, the reader calls reopen to
// look ahead for one. So it never has to hold text back.
func NewReader(log io.Reader, selection Selection, reopen Opener) *Reader {
	return &Reader{scanner: newScanner(log), selection: selection, reopen: reopen}
}

func (r *Reader) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.isDone {
			return 0, io.EOF
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	count := copy(buffer, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

func (r *Reader) advance() error {
	next, err := r.scanner.next()
	if err != nil {
		return err
	}
	if !r.hasStarted {
		r.hasStarted = true
		r.isInside, err = r.startsInside(next)
		if err != nil {
			return err
		}
		if r.isInside {
			r.times++
		}
	}

	if next.kind == textToken {
		if r.isInside && r.times > r.selection.After {
			r.unread = next.text
		}
		return nil
	}
	// Any marker ends the section before it.
	r.isDone = r.isInside && r.times == r.selection.Through
	r.isInside = next.kind == beginToken && next.section == r.selection.Section
	if r.isInside {
		r.times++
	}
	return nil
}

// startsInside reports whether a log with this first token starts in the middle of the section.
func (r *Reader) startsInside(first token) (bool, error) {
	if first.kind != textToken {
		return r.isEnd(first), nil
	}
	log, err := r.reopen()
	if err != nil {
		return false, err
	}
	defer log.Close()
	ahead := newScanner(log)
	for {
		next, err := ahead.next()
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, err
		case next.kind != textToken:
			return r.isEnd(next), nil
		}
	}
}

func (r *Reader) isEnd(marker token) bool {
	return marker.kind == endToken && marker.section == r.selection.Section
}
