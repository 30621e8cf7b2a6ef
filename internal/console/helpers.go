package console

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/admission"
	"github.com/sop-operator/sop-operator/internal/definition"
	"github.com/sop-operator/sop-operator/internal/graph"
	"github.com/sop-operator/sop-operator/internal/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/notice"
)

var helpers = template.FuncMap{
	"markdown": markdown, "entries": entries, "when": when, "took": took, "runBadge": runBadge, "badge": badgeOf,
	"queuedAt": admission.QueuedAt, "trigger": graph.DescribeTrigger, "referent": definition.Referent, "decided": notice.Decided, "voter": notice.Voter,
	"join": strings.Join, "base": filepath.Base, "escape": url.PathEscape,
	"stored": func(field *apiextensionsv1.JSON) []entry { return entries(jsonvalue.FromField(field)) },
	"count":  count,
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// entry is a field of a user's JSON, or all of it if it is no object.
type entry struct{ Key, Text string }

// entries sets an object's fields apart, so that a text in one reads as it was written.
func entries(value any) (all []entry) {
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		all = append(all, entry{cmp.Or(key, `""`), cmp.Or(jsonvalue.Pretty(fields[key]), jsonvalue.Compact(fields[key]))})
	}
	if text := jsonvalue.Pretty(value); len(fields) == 0 && text != "" {
		return []entry{{Text: text}}
	}
	return all
}

// moment is a time as a page tells it.
type moment struct{ Exact, Relative string }

func when(at time.Time) moment {
	m := moment{at.Format(time.RFC3339), "just now"}
	if since := time.Since(at); since < -time.Second {
		m.Relative = "in " + duration.ShortHumanDuration(-since)
	} else if since >= time.Minute {
		m.Relative = duration.ShortHumanDuration(since) + " ago"
	}
	return m
}

func took(run *v1alpha1.SOPRun) string {
	status := &run.Status
	if status.StartedAt == nil || status.FinishedAt == nil {
		return ""
	}
	if d := status.FinishedAt.Sub(status.StartedAt.Time); d >= time.Second {
		return duration.HumanDuration(d)
	}
	return "<1s"
}

// tone is the colour of a state, and the class that gives it.
type tone string

const (
	quiet   tone = "quiet"
	busy    tone = "busy"
	waiting tone = "waiting"
	good    tone = "good"
	bad     tone = "bad"
)

type badge struct {
	Tone tone
	Text string
}

// tones has the phases of runs and approvals, and the statuses of steps. Any other is quiet.
var tones = map[string]tone{"Running": busy, "Pending": waiting, "Completed": good, "Approved": good, "Failed": bad, "Denied": bad}

func badgeOf(state string) badge { return badge{cmp.Or(tones[state], quiet), state} }

func runBadge(run *v1alpha1.SOPRun) badge {
	switch phase := cmp.Or(run.Status.Phase, v1alpha1.RunQueued); {
	case phase.AtGate():
		return badge{waiting, "Needs approval"}
	case awaitsReport(run):
		return badge{waiting, "Needs a person"}
	case phase == v1alpha1.RunPending:
		return badge{bad, "Stuck"}
	default:
		return badgeOf(string(phase))
	}
}

const pageLength = 50

// listing is one page of a list.
type listing[T any] struct {
	Items              []T
	First, Last, Total int
	// Before and After are the addresses of the pages beside it, if there are any.
	Before, After string
}

// paginate takes the page's number from the parameter key of an address.
func paginate[T any](items []T, at *url.URL, key string) listing[T] {
	number, _ := strconv.Atoi(at.Query().Get(key))
	number = max(min(number, (len(items)+pageLength-1)/pageLength), 1)
	first, last := (number-1)*pageLength, min(number*pageLength, len(items))
	l := listing[T]{Items: items[first:last], First: first + 1, Last: last, Total: len(items)}
	if first > 0 {
		l.Before = linkWith(at, key, strconv.Itoa(number-1))
	}
	if last < len(items) {
		l.After = linkWith(at, key, strconv.Itoa(number+1))
	}
	return l
}

// linkWith returns the address of a view with one parameter changed. Any change but that of the page leads to the first.
func linkWith(at *url.URL, key, value string) string {
	query := at.Query()
	query.Del("page")
	query.Set(key, value)
	return "#" + strings.TrimPrefix(at.EscapedPath(), "/views") + "?" + query.Encode()
}

// matches reports whether every word of a search is in one of the texts.
func matches(search string, texts ...string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), word) }) {
			return false
		}
	}
	return true
}
