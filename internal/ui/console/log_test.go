package console

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sop-operator/sop-operator/test/must"
)

func TestTheEndOfALog(t *testing.T) {
	full := strings.Repeat("line\n", logLines)
	wide := strings.Repeat("x", logLength-10) + "\n"
	for name, c := range map[string]struct {
		log  string
		want logEnd
	}{
		"empty":             {"", logEnd{}},
		"short":             {"\na\r\nb", logEnd{Text: "\na\nb"}},
		"all lines fit":     {full, logEnd{Text: full}},
		"one line more":     {"first\n" + full, logEnd{Text: full, IsCut: true}},
		"cut within a line": {wide + wide + wide, logEnd{Text: wide, IsCut: true}},
		"cut within a letter": {
			strings.Repeat("ü", logLength) + "!",
			logEnd{Text: strings.Repeat("ü", logLength/2-1) + "!", IsCut: true},
		},
	} {
		got, err := readEnd(strings.NewReader(c.log))
		must.Succeed(t, err)
		if got != c.want {
			t.Errorf("%s: got %d bytes (cut: %t), want %d (cut: %t)",
				name, len(got.Text), got.IsCut, len(c.want.Text), c.want.IsCut)
		}
	}

	got, err := readEnd(io.MultiReader(strings.NewReader("so far"), iotest.ErrReader(errors.New("it broke"))))
	must.Refuse(t, err, "it broke")
	must.Equal(t, got.Text, "so far")
}

func TestColourCodesBecomeClasses(t *testing.T) {
	for text, want := range map[string][]styledText{
		"a^[32mb^[0mc":              {{"", "a"}, {"ansi-green", "b"}, {"", "c"}},
		"^[01;91m^[Ka^[22mb^(B^[mc": {{"ansi-red ansi-bold", "a"}, {"ansi-red", "b"}, {"", "c"}},
		"^[37;44ma^[49mb":           {{"ansi-on-blue", "a"}, {"", "b"}},
		"^[38;5;220;4ma^[39mb":      {{"ansi-yellow ansi-underline", "a"}, {"ansi-underline", "b"}},
		"^[38;2;0;200;190ma":        {{"ansi-cyan", "a"}},
		"^[38:2::200:0:0;3ma":       {{"ansi-red ansi-italic", "a"}},
		"^[38;5ma^[48mb":            {{"", "a"}, {"", "b"}},
		"^[8mnot hidden":            {{"", "not hidden"}},
		"^[2Ja\rb\x00^]0;title\a":   {{"", `\u001b[2Ja\u000db\u0000\u001b]0;title\u0007`}},
		"^[3":                       {{"", `\u001b[3`}},
	} {
		must.Equal(t, coloured(strings.ReplaceAll(text, "^", "\x1b")), want)
	}
}
