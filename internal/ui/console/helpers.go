package console

import (
	"cmp"
	"html/template"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/run/admission"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/graph"
	"github.com/sop-operator/sop-operator/internal/run/notice"
	"github.com/sop-operator/sop-operator/internal/spec/assignment"
	"github.com/sop-operator/sop-operator/internal/spec/definition"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
	"github.com/sop-operator/sop-operator/internal/value/suggest"
)

var helpers = template.FuncMap{
	"markdown": markdown, "entries": entries, "when": when, "took": took, "runBadge": runBadge, "badge": badgeOf,
	"queuedAt": admission.QueuedAt, "trigger": graph.DescribeTrigger, "referent": definition.Referent, "decided": notice.Decided, "voter": notice.Voter,
	"join": strings.Join, "base": filepath.Base, "escape": url.PathEscape,
	"stored": func(field *apiextensionsv1.JSON) []entry { return entries(jsonvalue.FromField(field)) },
	"count":  suggest.Count,

	"endBadge":       endBadge,
	"coloured":       coloured,
	"filledMarkdown": filledMarkdown,
	"arguments":      arguments,
	"plannedItems":   plannedItems,
	"inc":            func(i int) int { return i + 1 },
	"planSections":   notice.PlanSections,
	"startsNothing":  notice.StartsNothing,
	"missing":        notice.MissingText,
	"terms":          notice.Terms,
	"because":        engine.Because,
	"answer":         notice.Answer,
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

// arguments returns a step's with. A script comes first, under the name of its language.
func arguments(capability v1alpha1.Capability, with *apiextensionsv1.JSON) []entry {
	script, rest := assignment.SplitScript(capability, jsonvalue.FromField(with))
	if script.Text == "" {
		return entries(rest)
	}
	return append([]entry{{string(script.Language), script.Text}}, entries(rest)...)
}

// plannedItems returns what a step will run for each of its items.
func plannedItems(step v1alpha1.PlannedStep) (all []entry) {
	for _, item := range step.Items {
		all = append(all, entry{Text: notice.ItemText(step, item)})
	}
	return all
}

// moment is a time as a page tells it.
type moment struct{ Exact, Relative string }

func when(at time.Time) moment {
	m := moment{at.Format(time.RFC3339), "just now"}
	const year = 365 * 24 * time.Hour
	if since := time.Since(at); since < -year {
		m.Relative = "on " + at.Format(time.DateOnly)
	} else if since < -time.Second {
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
