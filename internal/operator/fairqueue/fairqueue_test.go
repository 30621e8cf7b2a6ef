package fairqueue

import (
	"strings"
	"testing"

	"k8s.io/client-go/util/workqueue"
)

// testQueue has items whose first two letters are their owners.
type testQueue struct {
	workqueue.TypedRateLimitingInterface[string]
	t *testing.T
}

func newTestQueue(t *testing.T, limits map[string]int) testQueue {
	q := New("", workqueue.DefaultTypedControllerRateLimiter[string](), func(item string) []Owner {
		first, second := item[:1], item[1:2]
		return []Owner{{Name: first, Limit: limits[first]}, {Name: second, Limit: limits[second]}}
	})
	t.Cleanup(q.ShutDown)
	return testQueue{q, t}
}

func each(items string, do func(string)) {
	for item := range strings.FieldsSeq(items) {
		do(item)
	}
}

// expect takes all the items that can be had now.
func (q testQueue) expect(want string) {
	q.t.Helper()
	var got []string
	for q.Len() > 0 {
		item, _ := q.Get()
		got = append(got, item)
	}
	if strings.Join(got, " ") != want {
		q.t.Fatalf("got %s, want %s", got, want)
	}
}

func TestOwnersTakeTurns(t *testing.T) {
	const items = "Ax1 Ax2 Ax3 Ax4 Ay1 Az1 Bx1 Bx2"
	q := newTestQueue(t, nil)
	for range 2 {
		each(items, q.Add)
		q.expect("Ax1 Bx1 Ay1 Bx2 Az1 Ax2 Ax3 Ax4")
		each(items, q.Done)
	}
}

func TestAnOwnerAtItsLimitHoldsUpNoOther(t *testing.T) {
	q := newTestQueue(t, map[string]int{"A": 3, "x": 1})
	each("Ax1 Ax2 Ay1 Ay2 Ay3 Bx1 Bx2 By1", q.Add)
	q.expect("Ax1 Bx1 Ay1 By1 Ay2")
	q.Done("Ay1")
	q.expect("Ay3")
	q.Done("Ay2")
	q.expect("")
	// One that is added while it is worked on goes to the back.
	q.Add("Ax1")
	q.Done("Ax1")
	q.expect("Ax2")
	each("Ax2 Bx1", q.Done)
	q.expect("Bx2 Ax1")
}

func TestAnOwnerWithoutItemsIsForgotten(t *testing.T) {
	o := &order[string]{
		owners: func(item string) []Owner { return []Owner{{Name: item[:1]}, {Name: item[1:]}} },
		taken:  map[string]*node[string]{},
	}
	each("Ax Ay Bx", o.Push)
	for o.Len() > 0 {
		o.release(o.Pop())
	}
	if len(o.root.children) > 0 || len(o.taken) > 0 {
		t.Errorf("the owners %v and the items %v are left", o.root.children, o.taken)
	}
}
