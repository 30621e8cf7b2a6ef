package console

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sop-operator/sop-operator/test/must"
)

// spellOut returns the text of some lines, with the changed words between two marks.
func spellOut(lines []differenceLine, opening, closing string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Sign)
		for _, part := range line.Parts {
			if part.Changed {
				part.Text = opening + part.Text + closing
			}
			text.WriteString(part.Text)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func TestADifferenceMarksTheChangedWords(t *testing.T) {
	unmark := strings.NewReplacer("«", "", "»", "")
	for _, want := range []string{
		"-back by «noon», we hope\n+back by «midnight», we hope\n",
		"-it is «quite broken» now\n+it is «fully mended» now\n",
		"-image: web:1.«4».2\n-\n-replicas: «3»\n+image: web:1.«5».2\n+\n+replicas: «5»\n",
		"was: replicas: «1»\nnow: replicas: «2»\n",
		"-今日は«雨»です\n+今日は«晴»です\n",
		"-gone\n same\n+new\n",
		"--- a\n+++ b\n",
	} {
		must.Equal(t, spellOut(previewLines(unmark.Replace(want)), "«", "»"), want)
	}
}

func TestAPreviewLosesNoCharacter(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n-", "\n+", "\n", "\r", " ", "a", "bc", "é", "雨", "\xff", "was: "})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 400).Draw(t, "pieces"), "") + "\n"
		if shown := spellOut(previewLines(text), "", ""); shown != text {
			t.Fatalf("%q is shown as %q", text, shown)
		}
	})
}
