package trigger

import (
	"path"
	"strings"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// An address is a topic in the form in which an Index looks it up: a list of levels.
// A trigger's address fits every event that the trigger matches, and may fit more.

// level is one part of a trigger's address.
type level struct {
	kind levelKind
	text string
}

type levelKind int

const (
	// exactLevel fits a level with the same text.
	exactLevel levelKind = iota
	// anyLevel fits one level.
	anyLevel
	// anyRest fits all levels that are left, even none. What follows it in an address is ignored.
	anyRest
)

func exactly(texts ...string) (levels []level) {
	for _, text := range texts {
		levels = append(levels, level{kind: exactLevel, text: text})
	}
	return levels
}

// addressOf returns a trigger's address. A type that is not listed here is offered all of its events.
func addressOf(t v1alpha1.Trigger) []level {
	switch t.Type {
	case v1alpha1.SourceWebhook:
		return exactly(t.Path)
	case v1alpha1.SourcePeripheral:
		return exactly(t.Board + "/" + t.Signal)
	case v1alpha1.SourceMQTT:
		return withWildcards(strings.Split(t.Topic, "/"), "+")
	case v1alpha1.SourceAMQP:
		return withWildcards(strings.Split(t.RoutingKey, "."), "*")
	case v1alpha1.SourceFilesystem:
		return globAddress(t.Path)
	case v1alpha1.SourceChannel:
		if t.Alias == "" {
			return append(exactly(foldCase(t.Channel)), level{kind: anyLevel})
		}
		return exactly(foldCase(t.Channel), t.Alias)
	case v1alpha1.SourceCalendar:
		return exactly(t.CalendarSource)
	case v1alpha1.SourceKubernetes:
		return exactly(t.APIVersion, t.Kind)
	default:
		return []level{{kind: anyRest}}
	}
}

// address returns that of the matcher's event.
func (m Matcher) address() []string {
	e := m.event
	switch m.Source {
	case v1alpha1.SourceMQTT:
		return strings.Split(e.topic, "/")
	case v1alpha1.SourceAMQP:
		return routingWords(e.topic)
	case v1alpha1.SourceFilesystem:
		return pathLevels(e.topic)
	case v1alpha1.SourceChannel:
		kind, alias := splitChannelTopic(e.topic)
		return []string{foldCase(kind), alias}
	case v1alpha1.SourceCalendar:
		return []string{e.field("calendar_source")}
	case v1alpha1.SourceKubernetes:
		return []string{e.field("object", "apiVersion"), e.field("object", "kind")}
	default:
		return []string{e.topic}
	}
}

// withWildcards reads the words of a broker's filter, in which one stands for a single word and # for any number.
func withWildcards(words []string, one string) (levels []level) {
	for _, word := range words {
		switch word {
		case "#":
			levels = append(levels, level{kind: anyRest})
		case one:
			levels = append(levels, level{kind: anyLevel})
		default:
			levels = append(levels, level{text: word})
		}
	}
	return levels
}

// globAddress ends in anyRest, because a path also matches the files below it.
func globAddress(glob string) (levels []level) {
	if top := path.Clean(glob); top == "." || top == "/" {
		return []level{{kind: anyRest}}
	}
	for _, name := range pathLevels(glob) {
		// These can stand for a slash, or have one inside.
		if strings.Contains(name, "**") || strings.ContainsAny(name, `{[\`) {
			break
		}
		if strings.ContainsAny(name, "*?") {
			levels = append(levels, level{kind: anyLevel})
		} else {
			levels = append(levels, level{text: name})
		}
	}
	return append(levels, level{kind: anyRest})
}

func pathLevels(file string) []string {
	return strings.Split(path.Clean(file), "/")
}

// foldCase gives texts that differ only in case the same form.
func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }
