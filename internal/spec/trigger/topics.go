package trigger

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

func checkWebhook(t v1alpha1.Trigger) []Fault {
	if strings.HasPrefix(t.Path, "/") {
		return nil
	}
	return []Fault{{Field: Path, Err: fmt.Errorf("%q does not start with /, so no request will match it", t.Path), Harmless: true}}
}

func matchWebhook(t v1alpha1.Trigger, e event) bool { return e.topic == t.Path }

func checkMQTT(t v1alpha1.Trigger) []Fault { return faultIf(Topic, CheckFilter(t.Topic)) }

func matchMQTT(t v1alpha1.Trigger, e event) bool {
	return !strings.ContainsAny(e.topic, "+#") && FiltersOverlap(t.Topic, e.topic)
}

func routingWords(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

func matchAMQP(t v1alpha1.Trigger, e event) bool {
	words := routingWords(e.topic)
	// covers[n] says whether the pattern so far can match the first n words.
	// Backtracking instead would take exponential time on a run of #.
	covers := make([]bool, len(words)+1)
	covers[0] = true
	for want := range strings.SplitSeq(t.RoutingKey, ".") {
		next := make([]bool, len(covers))
		for n := range next {
			if want == "#" {
				next[n] = covers[n] || n > 0 && next[n-1]
			} else {
				next[n] = n > 0 && covers[n-1] && (want == "*" || want == words[n-1])
			}
		}
		covers = next
	}
	return covers[len(words)]
}

func checkFilesystem(t v1alpha1.Trigger) []Fault {
	faults := checkChanges(t, v1alpha1.ChangeCreated, v1alpha1.ChangeModified, v1alpha1.ChangeDeleted, v1alpha1.ChangeRenamed)
	if !doublestar.ValidatePattern(t.Path) {
		faults = append(faults, Fault{Field: Path, Err: fmt.Errorf("%q is a malformed glob", t.Path)})
	}
	return faults
}

func matchFilesystem(t v1alpha1.Trigger, e event) bool {
	pattern, file := path.Clean(t.Path), path.Clean(e.topic)
	return (Below(file, pattern) || doublestar.MatchUnvalidated(pattern, file)) && matchChange(t, e)
}

func matchChannel(t v1alpha1.Trigger, e event) bool {
	kind, alias := splitChannelTopic(e.topic)
	return strings.EqualFold(kind, t.Channel) && (t.Alias == "" || t.Alias == alias)
}

// splitChannelTopic reads kind/alias, kind.alias:event or kind:event.
func splitChannelTopic(topic string) (kind, alias string) {
	i := strings.IndexAny(topic, "/.:")
	if i < 0 {
		return topic, ""
	}
	switch topic[i] {
	case '/':
		alias = topic[i+1:]
	case '.':
		alias, _, _ = strings.Cut(topic[i+1:], ":")
	}
	return topic[:i], alias
}

func matchPeripheral(t v1alpha1.Trigger, e event) bool { return e.topic == t.Board+"/"+t.Signal }

func matchCalendar(t v1alpha1.Trigger, e event) bool {
	return e.topic == "calendar.no_show" && e.field("calendar_source") == t.CalendarSource &&
		(len(t.CalendarIDs) == 0 || slices.Contains(t.CalendarIDs, e.field("calendar_id")))
}
