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

// split returns the pieces of a word that each fit a line.
func (f fontSize) split(word string, width float64) (pieces []string) {
	start, used := 0, 0.0
	for i, r := range word {
		letter := f.widthOf(string(r))
		if used+letter > width {
			pieces = append(pieces, word[start:i])
			start, used = i, 0
		}
		used += letter
	}
	return append(pieces, word[start:])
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
