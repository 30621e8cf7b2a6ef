package admission_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

func TestARunCostsTheSameHoweverManyKeysWait(t *testing.T) {
	const key = "{{trigger}}"
	for name, c := range map[string]struct {
		waiting v1alpha1.SOPSpec
		// story makes the key # wait.
		story string
	}{
		"suspended":     {v1alpha1.SOPSpec{Suspend: true}, "a#.#"},
		"held":          {v1alpha1.SOPSpec{AdmissionPolicy: v1alpha1.AdmitHold}, "a#.#; park:a#.# ax#.#"},
		"in a cooldown": {v1alpha1.SOPSpec{CooldownSeconds: 60}, "a#.# ax#.#; end:a#.#"},
		"in a group":    {v1alpha1.SOPSpec{ConcurrencyGroup: "g"}, "g#.#; park:g#.# a#.#"},
		"out of slots":  {v1alpha1.SOPSpec{}, "a#.#"},
	} {
		t.Run(name, func(t *testing.T) {
			c.waiting.ConcurrencyKey = key
			looksBeside := func(keys int) (looks int) {
				w := newWorld(t, 2, map[string]v1alpha1.SOPSpec{
					"a": c.waiting,
					"b": {ConcurrencyKey: key, Priority: v1alpha1.PriorityHigh},
					"g": {ConcurrencyKey: key, ConcurrencyGroup: "g"},
				})
				w.play("b0.x")
				for i := range keys {
					w.play(strings.ReplaceAll(c.story, "#", strconv.Itoa(i)))
				}
				if waiting, _ := w.index.Backlog("a"); waiting < keys-1 {
					t.Fatalf("only %d runs wait: %s", waiting, w)
				}
				w.arrive("b1.y")
				w.enter(w.run("b0.x"), v1alpha1.RunCompleted)
				looks += w.index.QueuesToLookAt(w.namespace())
				w.settle()
				w.enter(w.run("b1.y"), v1alpha1.RunCompleted)
				return looks + w.index.QueuesToLookAt(w.namespace())
			}
			if few, many := looksBeside(5), looksBeside(100); few != many {
				t.Errorf("admission looks at %d queues beside 5 keys, and at %d beside 100", few, many)
			}
		})
	}
}
