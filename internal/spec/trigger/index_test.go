package trigger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
)

func joined(separator string, among ...string) *rapid.Generator[string] {
	words := rapid.SliceOfN(rapid.SampledFrom(among), 0, 3)
	return rapid.Map(words, func(words []string) string { return strings.Join(words, separator) })
}

func oneOf(t *rapid.T, among ...string) string { return rapid.SampledFrom(among).Draw(t, "choice") }

var conditionsOfFormat = map[v1alpha1.Format][]string{
	0: {
		"", `$.a == "x"`, `$.a == y`, `$.a == "1"`, `$.a == 1.0`, `$.a == ""`, `$.a == null`,
		`$.b != "x"`, `$.b == "x"`, "> 0",
	},
	v1alpha1.Format2: {
		"", `trigger.a == "x"`, `trigger.b == "y"`, `trigger == "x"`, `trigger == "1.20"`, `trigger.b > 0`, `(`,
		`trigger.a == "y" && trigger.b == "x"`, `trigger.b > 0 && trigger.a == "x"`,
		`trigger.a == "x" || trigger.b == "x"`, `params.missing == "x" && trigger.a == "x"`,
		`!(trigger.a == "x")`, `loose(trigger.a) == "1"`,
	},
}

// triggerAndEvent draws both from a few words, so that they often match.
func triggerAndEvent(t *rapid.T) (v1alpha1.Trigger, Event) {
	tr := v1alpha1.Trigger{Type: rapid.SampledFrom(Sources()).Draw(t, "type")}
	var topic string
	switch tr.Type {
	case v1alpha1.SourceMQTT:
		tr.Topic = joined("/", "a", "b", "+", "#", "").Draw(t, "filter")
		topic = joined("/", "a", "b", "$a", "").Draw(t, "topic")
	case v1alpha1.SourceAMQP:
		tr.RoutingKey = joined(".", "a", "b", "*", "#", "").Draw(t, "binding")
		topic = joined(".", "a", "b", "*", "").Draw(t, "key")
	case v1alpha1.SourceFilesystem:
		tr.Path = joined("/", "a", "b", "*", "**", "?", "{a,a/b}", "[ab]", ".", "").Draw(t, "glob")
		topic = joined("/", "a", "b", "*", ".", "").Draw(t, "file")
	case v1alpha1.SourceChannel:
		tr.Channel, tr.Alias = oneOf(t, "git", "Git", "slack"), oneOf(t, "", "a", "b")
		topic = oneOf(t, "git", "GIT/a", "git.a:push", "git:push", "slack/b")
	case v1alpha1.SourceKubernetes:
		tr.APIVersion, tr.Kind = "v1", oneOf(t, "Pod", "Node")
		tr.LabelSelector = oneOf(t,
			"", "app=x", "app=y", "app=", "app!=x", "app in (x)", "app in (x,y)", "app", "app=x,app!=y")
	default:
		tr.Path, tr.Board, tr.Signal, tr.CalendarSource, tr.Expression = oneOf(t, "/a", "a/b"), "a", "b", "x", "/a"
		topic = oneOf(t, "/a", "a/b", "calendar.no_show")
	}
	values := []string{`"x"`, `"y"`, `""`, `"1"`, "1", "null", "{}"}
	object := fmt.Sprintf(
		`{%q: %s, "b": %s, "calendar_source": "x", `+
			`"object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": %s}}}}`,
		oneOf(t, "a", "a", "c"), oneOf(t, values...), oneOf(t, values...), oneOf(t, values...))
	return tr, Event{Source: tr.Type, Topic: topic, Payload: oneOf(t, object, object, object, "x", `"x"`, "1.20", "")}
}

func TestTheIndexMissesNoMatchAndNoError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var index Index
		var specs []*v1alpha1.SOPSpec
		var events []Event
		for i := range 30 {
			tr, event := triggerAndEvent(t)
			format := rapid.SampledFrom([]v1alpha1.Format{0, v1alpha1.Format2}).Draw(t, "format")
			tr.Condition = oneOf(t, conditionsOfFormat[format]...)
			tr.Conditions = []string{oneOf(t, conditionsOfFormat[format]...)}
			params := []v1alpha1.Param{{Name: "missing"}}
			spec := &v1alpha1.SOPSpec{Format: format, Params: params, Triggers: []v1alpha1.Trigger{tr}}
			index.Add(i, KeysOf(spec))
			specs = append(specs, spec)
			events = append(events, event)
		}
		for _, event := range events {
			matcher := NewMatcher(event)
			candidates := index.Candidates(matcher)
			for i, spec := range specs {
				matches, err := matcher.Matches(spec)
				if (matches || err != nil) && !slices.Contains(candidates, i) {
					t.Fatalf("%+v gives %t and %v for %+v, but is no candidate", spec.Triggers[0], matches, err, event)
				}
			}
		}
	})
}

func TestAnEventIsOfferedToOneOfAThousandSOPs(t *testing.T) {
	const pod = `{"object": {"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": "n7"}}}}`
	const alert = `{"status": "firing", "name": "n7"}`
	type trigger = v1alpha1.Trigger
	for name, c := range map[string]struct {
		// trigger returns that of the SOP with a name. The event is for n7.
		trigger        func(name string) trigger
		topic, payload string
		format         v1alpha1.Format
	}{
		"a path": {topic: "/n7", trigger: func(n string) trigger {
			return trigger{Type: "webhook", Path: "/" + n}
		}},
		"a signal": {topic: "pi/n7", trigger: func(n string) trigger {
			return trigger{Type: "peripheral", Board: "pi", Signal: n}
		}},
		"a filter": {topic: "plant/a/n7", trigger: func(n string) trigger {
			return trigger{Type: "mqtt", Topic: "plant/+/" + n}
		}},
		"a routing key": {topic: "eu.n7.new", trigger: func(n string) trigger {
			return trigger{Type: "amqp", RoutingKey: "*." + n + ".#"}
		}},
		"a folder": {topic: "/in/n7/a/b.csv", trigger: func(n string) trigger {
			return trigger{Type: "filesystem", Path: "/in/" + n + "/**/*.csv"}
		}},
		"an alias": {topic: "slack/n7", trigger: func(n string) trigger {
			return trigger{Type: "channel", Channel: "slack", Alias: n}
		}},
		"a message": {topic: "slack/ops", payload: "n7", format: v1alpha1.Format2, trigger: func(n string) trigger {
			return trigger{Type: "channel", Channel: "slack", Condition: `trigger == "` + n + `"`}
		}},
		"a repository": {topic: "git.hub:push", payload: `{"repo": "n7"}`, trigger: func(n string) trigger {
			return trigger{Type: "channel", Channel: "git", Condition: `$.repo == "` + n + `"`}
		}},
		"an alert": {topic: "/a", payload: alert, format: v1alpha1.Format2, trigger: func(n string) trigger {
			conditions := []string{`trigger.status == "firing"`, `trigger.name == "` + n + `"`}
			return trigger{Type: "webhook", Path: "/a", Conditions: conditions}
		}},
		"a label": {payload: pod, trigger: func(n string) trigger {
			return trigger{Type: "kubernetes", APIVersion: "v1", Kind: "Pod", LabelSelector: "app=" + n}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var index Index
			for i := range 1000 {
				triggers := []trigger{c.trigger(fmt.Sprint("n", i))}
				index.Add(i, KeysOf(&v1alpha1.SOPSpec{Format: c.format, Triggers: triggers}))
			}
			event := Event{Source: c.trigger("").Type, Topic: c.topic, Payload: c.payload}
			must.Equal(t, index.Candidates(NewMatcher(event)), []int{7})
		})
	}
}
