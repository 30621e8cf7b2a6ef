package steplog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

type tokenKind int

const (
	textToken tokenKind = iota
	beginToken
	endToken
)

// token is a marker with its section, or a piece of the text between markers.
type token struct {
	kind    tokenKind
	section Section
	// text is valid until the next token is read.
	text []byte
}

// scanner splits a log into tokens. It holds one buffer, however long the lines are.
type scanner struct{ log *bufio.Reader }

func newScanner(log io.Reader) scanner {
	const bufferSize = 32 << 10
	return scanner{log: bufio.NewReaderSize(log, bufferSize)}
}

// next returns text as soon as it has some, and does not wait for the end of its line.
func (s scanner) next() (token, error) {
	first, err := s.log.Peek(1)
	if err != nil {
		return token{}, err
	}
	if string(first) == mark {
		return s.marker()
	}
	buffered, _ := s.log.Peek(s.log.Buffered()) // What is buffered can be read.
	text, _, _ := bytes.Cut(buffered, []byte(mark))
	_, err = s.log.Discard(len(text))
	return token{kind: textToken, text: text}, err
}

// marker reads a line that starts with the mark. In a log without sections, that may be a step's own text.
func (s scanner) marker() (token, error) {
	line, err := s.log.ReadSlice('\n')
	if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
		return token{kind: textToken, text: line}, nil
	}
	if err != nil {
		return token{}, err
	}
	content := strings.TrimSuffix(string(line), "\n")
	if name, found := strings.CutPrefix(content, beginPrefix); found {
		return token{kind: beginToken, section: Section(name)}, nil
	}
	if name, found := strings.CutPrefix(content, endPrefix); found {
		return token{kind: endToken, section: Section(name)}, nil
	}
	return token{kind: textToken, text: line}, nil
}
