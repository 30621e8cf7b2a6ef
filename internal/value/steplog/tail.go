package steplog

import (
	"bytes"
	"errors"
	"io"
)

// Limit bounds the end of a text that is kept.
type Limit struct{ Lines, Bytes int }

// Tail keeps the end of what is written to it.
type Tail struct {
	limit Limit
	held  []byte
}

// NewTail returns an empty one.
func NewTail(limit Limit) *Tail { return &Tail{limit: limit} }

// Write never fails.
func (t *Tail) Write(text []byte) (int, error) {
	t.add(text)
	return len(text), nil
}

func (t *Tail) add(text []byte) {
	t.held = append(t.held, text...)
	if len(t.held) > 2*t.limit.Bytes {
		t.held = bytes.Clone(t.Bytes())
	}
}

// Bytes returns the end of the text. It may start in the middle of a line.
func (t *Tail) Bytes() []byte {
	text := t.held[max(len(t.held)-t.limit.Bytes, 0):]
	start := len(bytes.TrimSuffix(text, []byte("\n")))
	for range t.limit.Lines {
		start = bytes.LastIndexByte(text[:start], '\n')
		if start < 0 {
			return text
		}
	}
	return text[min(start+1, len(text)):]
}

// Tails is the ends of some sections of one log.
type Tails struct {
	// Of has each section that was asked for. Its text is empty if the log does not have it.
	Of map[Section]*Tail
	// Unmarked is the end of the whole log if that has no markers, and else nil.
	Unmarked *Tail
	// IsCutShort says that the log stops inside one of those sections.
	IsCutShort bool
}

// ReadTails reads a log once, and keeps the end of each of the sections. It gives them the same text as a Reader does.
func ReadTails(log io.Reader, sections []Section, limit Limit) (Tails, error) {
	tails := Tails{Of: map[Section]*Tail{}}
	for _, section := range sections {
		tails.Of[section] = NewTail(limit)
	}
	// leading gets the text before the first marker. current is nil where the text is not wanted.
	leading := NewTail(limit)
	current := leading
	tokens := newScanner(log)
	for {
		next, err := tokens.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Tails{}, err
		}
		switch next.kind {
		case textToken:
			if current != nil {
				current.add(next.text)
			}
		case beginToken:
			current = tails.Of[next.section]
		case endToken:
			if current == leading && tails.Of[next.section] != nil {
				tails.Of[next.section] = leading
			}
			current = nil
		}
		tails.IsCutShort = current != nil && current != leading
	}

	if current == leading {
		tails.Unmarked = leading
		for _, section := range sections {
			tails.Of[section] = leading
		}
	}
	return tails, nil
}
