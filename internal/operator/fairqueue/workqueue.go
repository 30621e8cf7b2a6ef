package fairqueue

import "k8s.io/client-go/util/workqueue"

// New returns a work queue that takes turns among the owners of its items, and keeps to their limits.
// owners returns those of an item, outermost first, and as many for each item.
func New[T comparable](
	name string, limiter workqueue.TypedRateLimiter[T], owners func(T) []Owner,
) workqueue.TypedRateLimitingInterface[T] {
	fair := &order[T]{owners: owners, taken: map[T]*node[T]{}}
	plain := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: name, Queue: fair})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{
		Name:  name,
		Queue: limited[T]{TypedInterface: plain, order: fair},
	})
	config := workqueue.TypedRateLimitingQueueConfig[T]{DelayingQueue: delaying}
	return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, config)
}

// limited is a work queue that tells its order when the work on an item ends.
type limited[T comparable] struct {
	workqueue.TypedInterface[T]
	order *order[T]
}

// Done makes room for one item that a limit held back. It need not wake a worker, since its caller asks for the next.
func (l limited[T]) Done(item T) {
	l.order.release(item)
	l.TypedInterface.Done(item)
}
