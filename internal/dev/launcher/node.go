package launcher

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// shutdownGrace is how long Pods have when the launcher itself stops.
	shutdownGrace = 5 * time.Second
	// exitPoll is how often to look whether a Pod that is being deleted has ended.
	exitPoll = 50 * time.Millisecond
)

// node does a kubelet's work.
type node struct {
	*launcher
	mutex sync.Mutex
	// pods has each Pod that was started, until its object is gone, so none is started twice.
	pods map[client.ObjectKey]*sandbox
}

func (n *node) setup(ctx context.Context, mgr ctrl.Manager) error {
	err := errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, secretIndex, secretsOf),
		mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, claimIndex, claimsOf),
	)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("launcher-node").
		For(&corev1.Pod{}).
		Watches(&corev1.Secret{}, n.podsBy(secretIndex)).
		Watches(&corev1.PersistentVolumeClaim{}, n.podsBy(claimIndex)).
		Complete(n)
}

func (n *node) podDir(key client.ObjectKey) string {
	return filepath.Join(n.Dir, "pods", key.Namespace, key.Name)
}

func (n *node) sandboxOf(key client.ObjectKey) *sandbox {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.pods[key]
}

func (n *node) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	pod, s := &corev1.Pod{}, n.sandboxOf(req.NamespacedName)
	if err := n.Get(ctx, req.NamespacedName, pod); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if s != nil && s.pod.UID != pod.UID {
		s.stop(0)
		<-s.done
		n.mutex.Lock()
		delete(n.pods, req.NamespacedName)
		n.mutex.Unlock()
		s = nil
	}
	switch {
	case pod.UID == "":
		return ctrl.Result{}, os.RemoveAll(n.podDir(req.NamespacedName))
	case pod.Spec.NodeName != nodeName || IsLost(pod):
	case pod.DeletionTimestamp != nil && s.running():
		s.stop(time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
		return ctrl.Result{RequeueAfter: exitPoll}, nil
	case pod.DeletionTimestamp != nil:
		return ctrl.Result{}, ignoreOutdated(n.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
	case hasEnded(pod) && s.running():
		s.stop(0)
	case s.running():
		return ctrl.Result{}, s.projectSecrets(ctx)
	case hasEnded(pod) || s != nil:
	case pod.Status.Phase == corev1.PodRunning:
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, "NodeShutdown", "the launcher stopped while the Pod ran"
		return ctrl.Result{}, ignoreOutdated(n.Status().Update(ctx, pod))
	default:
		return ctrl.Result{}, ignoreOutdated(n.start(ctx, pod))
	}
	return ctrl.Result{}, nil
}

// start marks a Pod as running before anything runs, so a launcher that comes later does not start it again.
func (n *node) start(ctx context.Context, pod *corev1.Pod) error {
	s := &sandbox{launcher: n.launcher, pod: pod, dir: n.podDir(client.ObjectKeyFromObject(pod)), done: make(chan struct{})}
	before := pod.Status.DeepCopy()
	err := s.prepare(ctx)
	if lack, ok := errors.AsType[*missing](err); ok {
		if lack.show(pod); equality.Semantic.DeepEqual(*before, pod.Status) {
			return nil
		}
		return n.Status().Update(ctx, pod)
	} else if err != nil {
		return err
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: pod.Status.QOSClass}
	if err := n.Status().Update(ctx, pod); err != nil {
		return err
	}
	s.start()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.pods[client.ObjectKeyFromObject(pod)] = s
	return nil
}

// shutDown ends every Pod. No reconcile runs any more.
func (n *node) shutDown() {
	for _, s := range n.pods {
		s.stop(shutdownGrace)
	}
	for _, s := range n.pods {
		<-s.done
	}
}
