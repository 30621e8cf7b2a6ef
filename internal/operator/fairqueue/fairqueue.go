// Package fairqueue orders a work queue so that a flood from one owner does not hold up the others.
package fairqueue

import (
	"slices"
	"sync"
)

// Owner is one of those whom an item belongs to.
type Owner struct {
	Name string
	// Limit is how many of the owner's items may be worked on at once. 0 is any number.
	Limit int
}

// order is a workqueue.Queue. It takes turns among the first owners of its items, within
// one of those among the second owners, and so on. Items with the same owners stay in order.
type order[T comparable] struct {
	// owners must return as many for each item.
	owners func(T) []Owner

	// mutex is needed because the work queue does not hold its own lock for release.
	mutex sync.Mutex
	root  node[T]
	// taken has the last owner of each item that is being worked on.
	taken map[T]*node[T]
}

// node is an owner that has items which wait, or are being worked on.
type node[T any] struct {
	Owner
	parent   *node[T]
	children map[string]*node[T]
	// turns has the children that have waiting items, the next one first.
	turns []*node[T]
	// items wait in a node without children.
	items []T
	// waiting and working count the items of the node and of all below it.
	waiting, working int
}

// Touch is for an item that is added again. It keeps its place.
func (*order[T]) Touch(T) {}

// Len counts the waiting items. It is 0 while all of them are held back by a limit, so that the workers wait.
func (o *order[T]) Len() int {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if !o.root.hasNext() {
		return 0
	}
	return o.root.waiting
}

// Push adds an item.
func (o *order[T]) Push(item T) {
	owners := o.owners(item)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	n := &o.root
	n.waiting++
	for _, owner := range owners {
		n = n.child(owner)
		if n.waiting == 0 {
			n.parent.turns = append(n.parent.turns, n)
		}
		n.waiting++
	}
	n.items = append(n.items, item)
}

// Pop takes the next item. Len must not be 0.
func (o *order[T]) Pop() T {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	n := o.root.take()
	item := n.items[0]
	n.items = n.items[1:]
	o.taken[item] = n
	return item
}

// release notes that the work on an item has ended.
func (o *order[T]) release(item T) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for n := o.taken[item]; n != nil; n = n.parent {
		n.working--
		if n.parent != nil && n.working == 0 && n.waiting == 0 {
			delete(n.parent.children, n.Name)
		}
	}
	delete(o.taken, item)
}

func (n *node[T]) child(owner Owner) *node[T] {
	if n.children == nil {
		n.children = map[string]*node[T]{}
	}
	if n.children[owner.Name] == nil {
		n.children[owner.Name] = &node[T]{Owner: owner, parent: n}
	}
	return n.children[owner.Name]
}

// hasNext reports whether an item waits below the node that no limit holds back.
func (n *node[T]) hasNext() bool {
	if n.Limit > 0 && n.working >= n.Limit {
		return false
	}
	return len(n.items) > 0 || slices.ContainsFunc(n.turns, (*node[T]).hasNext)
}

// take counts the next item as being worked on, and returns the node that has it.
func (n *node[T]) take() *node[T] {
	n.waiting--
	n.working++
	if len(n.items) > 0 {
		return n
	}
	i := slices.IndexFunc(n.turns, (*node[T]).hasNext)
	next := n.turns[i]
	last := next.take()
	// Those that were passed over keep their places. They are few, and the rest may be many.
	copy(n.turns[1:], n.turns[:i])
	n.turns = n.turns[1:]
	if next.waiting > 0 {
		n.turns = append(n.turns, next)
	}
	return last
}
