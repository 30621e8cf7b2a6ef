package archive

import (
	"fmt"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

// largeRunIsWhole has one run that the archive finds in its first list, and one whose end it watches.
func largeRunIsWhole(s site) {
	payload := fmt.Sprintf("%q", strings.Repeat("x", 40_000))
	s.Define("job", "", testenv.NoopStep)
	finish := func() string { return s.AwaitPhase(s.Start("job", payload), v1alpha1.RunCompleted).Name }
	var listed string
	s.archive.WhileDown(s.T, func() { listed = finish() })
	for _, run := range []string{listed, finish()} {
		s.awaitOutput("payloadType", "evidence", run)
		s.deleteAs("bob", run)
		s.awaitOutput("deleted by bob", "status", run)
		archived := s.output("status", run, "-o", "json")
		must.Equal(s.T, strings.Contains(archived, payload), true)
		must.Equal(s.T, strings.Contains(archived, `"capability": "noop"`), true)
	}
}
