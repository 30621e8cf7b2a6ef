package checker

import (
	"errors"
	"fmt"
	"strings"
)

// mostFindings is how many are told in full. A broken copy of a long record has one for almost every run.
const mostFindings = 20

// findings are the places where one property does not hold.
type findings struct {
	first []string
	more  int
}

func (f *findings) Error() string {
	text := strings.Join(f.first, "\n")
	if f.more > 0 {
		text += fmt.Sprintf("\nand %d more", f.more)
	}
	return text
}

// also adds a finding to those that it has returned before, or to nil.
func also(earlier error, format string, args ...any) error {
	f, exists := errors.AsType[*findings](earlier)
	if !exists {
		f = &findings{}
	}
	if len(f.first) < mostFindings {
		f.first = append(f.first, fmt.Sprintf(format, args...))
	} else {
		f.more++
	}
	return f
}
