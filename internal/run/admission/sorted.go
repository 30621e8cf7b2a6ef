package admission

import "slices"

// ordered is a value that knows its place among others.
type ordered[T any] interface {
	comparable
	compare(other T) int
}

// sorted is a list that is kept in order.
type sorted[T ordered[T]] []T

// position returns how many items of the list come before item.
func (l sorted[T]) position(item T) int {
	i, _ := slices.BinarySearchFunc(l, item, T.compare)
	return i
}

func (l *sorted[T]) add(item T) {
	*l = slices.Insert(*l, l.position(item), item)
}

// remove takes out an item that is in the list.
func (l *sorted[T]) remove(item T) {
	// Several items can share a position.
	first := l.position(item)
	i := first + slices.Index((*l)[first:], item)
	*l = slices.Delete(*l, i, i+1)
}
