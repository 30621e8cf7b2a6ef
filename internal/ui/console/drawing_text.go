package console

import (
	"strings"
	"unicode"

	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// fontSize is the size of a label's font in the style sheet, in pixels. A bold font counts as a tenth larger.
type fontSize float64

const (
	plainFont fontSize = 11.5
	titleFont fontSize = 13 * 1.1
	// An exit is bold once a run has taken it.
	exitFont = plainFont * 1.1
)

// wrap breaks words into lines, since SVG does not. Only a word that is longer than a line is split.
func (f fontSize) wrap(words []string, width float64) (lines []string) {
	line := ""
	for _, word := range words {
		// The page spells out control characters, which makes them wider.
		word = untrusted.Text(word)
		if line != "" && f.widthOf(line+" "+word) <= width {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		pieces := f.split(word, width)
		lines = append(lines, pieces[:len(pieces)-1]...)
		line = pieces[len(pieces)-1]
	}
	return append(lines, line)
}

// split returns the pieces of a word that each fit a line. It prefers to end one between the parts of a path or name.
func (f fontSize) split(word string, width float64) (pieces []string) {
	for {
		end := f.fitting(word, width)
		if end == len(word) {
			return append(pieces, word)
		}
		if separator := strings.LastIndexAny(word[:end], "./_-"); separator > end/2 {
			end = separator + 1
		}
		pieces = append(pieces, word[:end])
		word = word[end:]
	}
}

// fitting returns how many bytes of a word fit a line.
func (f fontSize) fitting(word string, width float64) int {
	used := 0.0
	for i, r := range word {
		used += f.widthOf(string(r))
		if used > width {
			return i
		}
	}
	return len(word)
}

// widthOf is an estimate that suits the widest of the usual fonts, since only the browser knows which it has.
func (f fontSize) widthOf(text string) float64 {
	ems := 0.0
	for _, r := range text {
		switch {
		case strings.ContainsRune(" fijlrtI.,:;'!|()[]-/·", r):
			ems += 0.38
		case strings.ContainsRune("mwMW@%", r) || r > unicode.MaxLatin1 && !unicode.IsLower(r):
			ems++
		case unicode.IsUpper(r) || strings.ContainsRune("=<>+&#~", r):
			ems += 0.8
		default:
			ems += 0.64
		}
	}
	return ems * float64(f)
}
