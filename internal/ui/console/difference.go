package console

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// lineKind says what a line of a difference is. It is also the class that colours it.
type lineKind string

const (
	sameLine    lineKind = "same"
	addedLine   lineKind = "added"
	removedLine lineKind = "removed"
	headingLine lineKind = "heading"
	gapLine     lineKind = "muted"
)

// differenceLine is a line of a difference or of a preview. Sign and Parts together are the whole line.
type differenceLine struct {
	Kind  lineKind
	Sign  string
	Parts []linePart
}

// linePart is a stretch of words that have all changed, or all stayed.
type linePart struct {
	Text    string
	Changed bool
}

// lineBeginning is how a line of one kind begins.
type lineBeginning struct {
	sign string
	kind lineKind
}

var draftBeginnings = []lineBeginning{{"@@ ", gapLine}, {"+", addedLine}, {"-", removedLine}, {" ", sameLine}}

// previewBeginnings is in order, since the longer beginnings start as the shorter ones do.
var previewBeginnings = []lineBeginning{
	{"=== ", headingLine},
	{"--- ", headingLine},
	{"+++ ", headingLine},
	{"@@ ", gapLine},
	{"+", addedLine},
	{"-", removedLine},
	{"now: ", addedLine},
	{"was: ", removedLine},
}

// difference compares two drafts.
func difference(before, after *apiextensionsv1.JSON) []differenceLine {
	_, hunks, _ := strings.Cut(udiff.Unified("before", "after", draftText(before), draftText(after)), "@@\n")
	return readLines(hunks, draftBeginnings)
}

func draftText(draft *apiextensionsv1.JSON) string {
	var lines strings.Builder
	for _, e := range entries(jsonvalue.FromField(draft)) {
		if e.Key != "" {
			e.Text = e.Key + ": " + strings.ReplaceAll(e.Text, "\n", "\n  ")
		}
		lines.WriteString(e.Text + "\n")
	}
	return lines.String()
}

// previewLines reads any text. It colours the lines that look like those of a difference.
func previewLines(text string) []differenceLine { return readLines(text, previewBeginnings) }

func readLines(text string, beginnings []lineBeginning) (lines []differenceLine) {
	for line := range strings.Lines(text) {
		lines = append(lines, readLine(strings.TrimSuffix(line, "\n"), beginnings))
	}
	// Words are compared where added lines directly follow removed ones.
	for rest := lines; len(rest) > 0; {
		removed := leading(rest, removedLine)
		added := leading(rest[len(removed):], addedLine)
		if len(removed) > 0 && len(added) > 0 {
			markChangedWords(removed, added)
		}
		rest = rest[max(len(removed)+len(added), 1):]
	}
	return lines
}

func readLine(text string, beginnings []lineBeginning) differenceLine {
	for _, known := range beginnings {
		if rest, found := strings.CutPrefix(text, known.sign); found {
			return differenceLine{Kind: known.kind, Sign: known.sign, Parts: []linePart{{Text: rest}}}
		}
	}
	return differenceLine{Kind: sameLine, Parts: []linePart{{Text: text}}}
}

// leading returns the lines of one kind with which a list begins.
func leading(lines []differenceLine, kind lineKind) []differenceLine {
	for i, line := range lines {
		if line.Kind != kind {
			return lines[:i]
		}
	}
	return lines
}

// wordPattern matches a word, or any one other character. In scripts without spaces, each character is a word.
var wordPattern = regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{N}\p{M}_]+|.`)

// lineEnd stands between the words of two lines.
const lineEnd = "\n"

func markChangedWords(removed, added []differenceLine) {
	before, after := wordsOfLines(removed), wordsOfLines(added)
	wasRemoved, wasAdded := make([]bool, len(before)), make([]bool, len(after))
	for _, edit := range lcs.DiffLines(before, after) {
		for i := edit.Start; i < edit.End; i++ {
			wasRemoved[i] = true
		}
		for i := edit.ReplStart; i < edit.ReplEnd; i++ {
			wasAdded[i] = true
		}
	}
	setParts(removed, before, wasRemoved)
	setParts(added, after, wasAdded)
}

func wordsOfLines(lines []differenceLine) (words []string) {
	for _, line := range lines {
		words = append(words, wordPattern.FindAllString(line.Parts[0].Text, -1)...)
		words = append(words, lineEnd)
	}
	return words
}

// setParts deals words out to the lines that they came from.
func setParts(lines []differenceLine, words []string, changed []bool) {
	// A space between two changed words belongs to the change.
	for i := 1; i < len(words)-1; i++ {
		if words[i] == " " && changed[i-1] && changed[i+1] {
			changed[i] = true
		}
	}
	var parts []linePart
	start := 0
	for i, word := range words {
		if i > start && (word == lineEnd || changed[i] != changed[start]) {
			parts = append(parts, linePart{Text: strings.Join(words[start:i], ""), Changed: changed[start]})
			start = i
		}
		if word == lineEnd {
			lines[0].Parts = parts
			lines = lines[1:]
			parts = nil
			start = i + 1
		}
	}
}
