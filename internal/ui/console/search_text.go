package console

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// The bytes that each part of a run adds to its search text at most. 10,000 runs need no more than 40 MB.
const (
	failuresLength  = 1536
	decisionsLength = 512
	valuesLength    = 1792
	// longestWord keeps one large value, such as a certificate, from taking the room of the others.
	longestWord = 200
)

// searchTextOf returns the words that a whole run is found by. Each part has its own room, so that a large payload
// does not hide a failure, or the other way round.
func searchTextOf(run *v1alpha1.SOPRun) string {
	return distinctWords(failuresOf(&run.Status), failuresLength) +
		distinctWords(decisionsOf(&run.Status), decisionsLength) +
		distinctWords(valuesOf(run), valuesLength)
}

// failuresOf returns the run's message and the errors of its steps and items, the latest first.
func failuresOf(status *v1alpha1.SOPRunStatus) []string {
	texts := []string{status.Message}
	addItems := func(items []v1alpha1.ItemResult) {
		for _, item := range items {
			texts = append(texts, lastWordsFirst(item.Error)...)
		}
	}
	if open := status.Attempt; open != nil && open.FanOut != nil {
		addItems(open.FanOut.Finished)
	}
	for _, result := range slices.Backward(status.Steps) {
		texts = append(texts, lastWordsFirst(result.Error)...)
		addItems(result.Items)
	}
	return texts
}

// lastWordsFirst favours the end of a long error, which is where a command says why it failed.
func lastWordsFirst(text string) []string {
	words := strings.Fields(text)
	slices.Reverse(words)
	return words
}

// decisionsOf returns who has cancelled, voted or reported, and why.
func decisionsOf(status *v1alpha1.SOPRunStatus) (texts []string) {
	if cancel := status.Cancellation; cancel != nil {
		texts = append(texts, cancel.By, cancel.Reason)
	}
	for _, entry := range status.Ledger {
		texts = append(texts, entry.By, entry.Person, entry.Reason)
	}
	for _, result := range status.Steps {
		texts = append(texts, result.By, result.Reason)
	}
	return texts
}

// valuesOf returns what the run was started with. The payload comes last, so that it is what loses its words.
func valuesOf(run *v1alpha1.SOPRun) []string {
	texts := []string{run.Status.Commit, run.Status.ConcurrencyKey, run.Spec.Trigger.Topic}
	texts = record.AppendValues(texts, jsonvalue.FromField(cmp.Or(run.Status.Params, run.Spec.Params)))
	return record.AppendValues(texts, jsonvalue.FromField(run.Spec.Payload))
}

// distinctWords returns as many words of the texts as fit in limit bytes: each once, in lower case, before a space.
func distinctWords(texts []string, limit int) string {
	var kept strings.Builder
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			word = strings.ToLower(untrusted.Clip(word, longestWord))
			if seen[word] {
				continue
			}
			if kept.Len()+len(word) >= limit {
				return kept.String()
			}
			seen[word] = true
			kept.WriteString(word + " ")
		}
	}
	return kept.String()
}

// matches reports whether every word of a search is in one of the texts.
// Punctuation around a word does not count, as in the archive.
func matches(search string, texts ...string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		word = cmp.Or(strings.TrimFunc(word, unicode.IsPunct), word)
		hasWord := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
		if !slices.ContainsFunc(texts, hasWord) {
			return false
		}
	}
	return true
}
