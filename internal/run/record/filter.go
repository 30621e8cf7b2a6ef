package record

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// Filter selects runs. An empty field selects all.
type Filter struct {
	// Run is the name of a run.
	Run   string            `json:"run,omitempty"`
	SOP   string            `json:"sop,omitempty"`
	Phase v1alpha1.RunPhase `json:"phase,omitempty"`
	// Since and Until bound the time of a run's creation. Until is the first instant that is left out.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// ApprovedBy is a user, or a name in approval.people.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Search has words that must all occur in the run.
	Search string `json:"search,omitempty"`
}

// Term is something that a run is found by. A run matches a filter if it has all of the filter's terms.
type Term string

const (
	// mostWords bounds the words of one run, and so what a large payload adds to the archive's index.
	mostWords = 300
	// mostSearched bounds those of a search.
	mostSearched = 16
	// shortCommit is the length at which git prints a commit.
	shortCommit = 7
)

// Check says why a filter cannot be used.
func (f Filter) Check() error {
	switch words := wordsOf(f.Search); {
	case f.Search != "" && len(words) == 0:
		return errors.New("the search has no word in it; it finds words of letters and digits")
	case len(words) > mostSearched:
		return fmt.Errorf("the search has more than %d words", mostSearched)
	case !f.Until.IsZero() && !f.Since.Before(f.Until):
		return errors.New("the period ends before it begins")
	}
	return nil
}

// Terms returns those that a run must have. The period is none of them.
func (f Filter) Terms() (terms []Term) {
	if f.Run != "" {
		terms = append(terms, Term("run "+f.Run))
	}
	if f.SOP != "" || f.Phase != "" || f.ApprovedBy != "" {
		terms = append(terms, kindTerm(f.SOP, f.Phase, f.ApprovedBy))
	}
	for _, word := range wordsOf(f.Search) {
		terms = append(terms, Term(word))
	}
	return terms
}

// kindTerm is one term for an SOP, a phase and an approver together, since each can be common where they are rare together.
// An empty part stands for any.
func kindTerm(sop string, phase v1alpha1.RunPhase, approver string) Term {
	if sop != "" {
		sop = definition.Referent(sop)
	}
	return Term(fmt.Sprintf("kind %q %q %q", phase, sop, strings.TrimPrefix(approver, "user:")))
}

// kindTerms returns a term for each way to select a run by its SOP, its phase and one of its approvers.
func kindTerms(run *v1alpha1.SOPRun) []Term {
	sop, phase := run.Spec.SOP, run.Status.Phase
	terms := []Term{kindTerm(sop, "", ""), kindTerm("", phase, ""), kindTerm(sop, phase, "")}
	for _, entry := range approvals(&run.Status) {
		for _, name := range []string{entry.By, cmp.Or(entry.Person, entry.By)} {
			terms = append(terms, kindTerm("", "", name), kindTerm(sop, "", name), kindTerm("", phase, name), kindTerm(sop, phase, name))
		}
	}
	return terms
}

// Matches reports whether the filter selects a run.
func (f Filter) Matches(run *v1alpha1.SOPRun) bool {
	created := CreatedAt(run)
	if created.Before(f.Since) || !f.Until.IsZero() && !created.Before(f.Until) {
		return false
	}
	wanted := f.Terms()
	if len(wanted) == 0 {
		return true
	}
	has := TermsOf(run)
	return !slices.ContainsFunc(wanted, func(term Term) bool { return !slices.Contains(has, term) })
}

// TermsOf returns all that a run is found by, each once.
func TermsOf(run *v1alpha1.SOPRun) []Term {
	spec, status := &run.Spec, &run.Status
	terms := append(kindTerms(run), Term("run "+run.Name))

	// The payload comes last, so that it is what loses its words.
	texts := []string{run.Name, spec.SOP, spec.Requester, status.Commit, status.Commit[:min(len(status.Commit), shortCommit)]}
	texts = AppendValues(texts, jsonvalue.FromField(cmp.Or(status.Params, spec.Params)))
	for _, entry := range status.Ledger {
		texts = append(texts, entry.By, entry.Person, entry.Reason)
	}
	if status.Phase != v1alpha1.RunCompleted {
		texts = append(texts, status.Message)
	}
	texts = AppendValues(append(texts, spec.Trigger.Topic), jsonvalue.FromField(spec.Payload))
	words := wordsOf(strings.Join(texts, " "))
	for _, word := range words[:min(len(words), mostWords)] {
		terms = append(terms, Term(word))
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// AppendValues adds the values in some JSON, without its keys, which every run of an SOP has alike.
func AppendValues(texts []string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = AppendValues(texts, value[key])
		}
	case []any:
		for _, entry := range value {
			texts = AppendValues(texts, entry)
		}
	default:
		texts = append(texts, jsonvalue.Text(value))
	}
	return texts
}

// wordsOf returns the words of a text in lower case, each once, in the order in which they first occur.
func wordsOf(text string) (words []string) {
	seen := map[string]bool{}
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
		if !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}
