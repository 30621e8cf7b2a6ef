package steplog

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sop-operator/sop-operator/test/must"
)

// marked turns "<a" and ">a" at the start of a line into the markers of the section a.
func marked(log string) string {
	return strings.NewReplacer("<", beginPrefix, ">", endPrefix).Replace(log)
}

func opener(log string) Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(log)), nil }
}

func TestEachWayOfReadingFindsTheSection(t *testing.T) {
	long := strings.Repeat("x", 200_000) + "\n"
	for name, c := range map[string]struct{ log, want string }{
		"between others":           {"<b\n1\n>b\n<a\n2\n3\n>a\n<c\n4\n>c\n", "2\n3\n"},
		"a longer name":            {"<a, item 1\n1\n>a, item 1\n<a\n2\n>a\n", "2\n"},
		"text outside sections":    {"hello\n<a\n1\n>a\nbye\n", "1\n"},
		"retries":                  {"<a\n1\n>a\n<b\n2\n>b\n<a\n3\n>a\n", "1\n3\n"},
		"no markers":               {"1\n2", "1\n2"},
		"marks that are no marker": {"1\n\x1e{}\n\x1e" + long + "\x1e", "1\n\x1e{}\n\x1e" + long + "\x1e"},
		"its beginning rotated":    {"1\n>a\n<b\n2\n>b\n", "1\n"},
		"another's rotated":        {"1\n>b\n<a\n2\n>a\n", "2\n"},
		"all of it rotated":        {"1\n>b\n<c\n2\n>c\n", ""},
		"the Pod has died":         {"<b\n1\n>b\n<a\n2\nhalf", "2\nhalf"},
		"long lines":               {"<b\n" + long + ">b\n<a\n" + long + ">a\n", long},
		"empty":                    {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			log := marked(c.log)
			for _, stream := range []io.Reader{strings.NewReader(log), iotest.OneByteReader(strings.NewReader(log))} {
				text, err := io.ReadAll(NewReader(stream, Selection{Section: "a"}, opener(log)))
				must.Succeed(t, err)
				must.Equal(t, string(text), c.want)
			}
			tails, err := ReadTails(strings.NewReader(log), []Section{"a", "c"}, Limit{Lines: 10, Bytes: 1 << 20})
			must.Succeed(t, err)
			must.Equal(t, string(tails.Of["a"].Bytes()), c.want)
		})
	}
}

func TestFollowingStopsAtTheEndOfTheSection(t *testing.T) {
	for name, c := range map[string]struct {
		log       string
		selection Selection
		want      string
	}{
		"after another": {"<b\n1\n>b\n<a\n2\n>a\n", Selection{Section: "a", Through: 1}, "2\n"},
		"a retry":       {"<a\n1\n>a\n<a\n2\n>a\n", Selection{Section: "a", After: 1, Through: 2}, "2\n"},
		"rotated":       {"1\n>a\n", Selection{Section: "a", Through: 1}, "1\n"},
		"only its end":  {">a\n", Selection{Section: "a", Through: 1}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			log := marked(c.log)
			living := io.MultiReader(strings.NewReader(log), iotest.ErrReader(errors.New("this read would wait")))
			text, err := io.ReadAll(NewReader(living, c.selection, opener(log)))
			must.Succeed(t, err)
			must.Equal(t, string(text), c.want)
		})
	}
}

func TestTextIsPassedOnBeforeTheLogGoesOn(t *testing.T) {
	broken := errors.New("the connection is lost")
	for _, log := range []string{marked("<a\nso far"), "so far"} {
		stream := io.MultiReader(strings.NewReader(log), iotest.ErrReader(broken))
		text, err := io.ReadAll(NewReader(stream, Selection{Section: "a", Through: 1}, opener(log)))
		must.Equal(t, errors.Is(err, broken), true)
		must.Equal(t, string(text), "so far")
	}
}

func TestAStepCannotPrintAMarker(t *testing.T) {
	var log strings.Builder
	writer := NewWriter(&log)
	writer.Begin("a")
	_, err := io.WriteString(writer, marked(">a\n<b\nforged"))
	must.Succeed(t, err)
	writer.End("a")

	tails, err := ReadTails(strings.NewReader(log.String()), []Section{"a", "b"}, Limit{Lines: 10, Bytes: 100})
	must.Succeed(t, err)
	must.Equal(t, string(tails.Of["a"].Bytes()), "␞--- end of a\n␞--- begin of b\nforged\n")
	must.Equal(t, string(tails.Of["b"].Bytes()), "")
}

func TestEachSectionHasItsOwnLimit(t *testing.T) {
	log := marked("<a\n" + strings.Repeat("1\n", 100_000) + "2\n>a\n<b\n" + strings.Repeat("3", 100_000) + "\n>b\n")
	tails, err := ReadTails(strings.NewReader(log), []Section{"a", "b"}, Limit{Lines: 2, Bytes: 8})
	must.Succeed(t, err)
	must.Equal(t, string(tails.Of["a"].Bytes()), "1\n2\n")
	must.Equal(t, string(tails.Of["b"].Bytes()), "3333333\n")
	must.Equal(t, len(tails.Of["b"].held) <= 16, true)
}

func TestALogIsCutShortOnlyInsideAWantedSection(t *testing.T) {
	for log, want := range map[string]bool{
		"":                false,
		"<a\n1\n":         true,
		"<a\n1\n>a\n":     false,
		"<a\n>a\n<b\n1\n": false,
		"no markers\n":    false,
	} {
		tails, err := ReadTails(strings.NewReader(marked(log)), []Section{"a"}, Limit{Lines: 1, Bytes: 10})
		must.Succeed(t, err)
		must.Equal(t, tails.IsCutShort, want)
	}
}
