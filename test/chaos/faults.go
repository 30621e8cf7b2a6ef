package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/dev/launcher"
	"github.com/sop-operator/sop-operator/internal/kube/podspec"
	"github.com/sop-operator/sop-operator/internal/operator/leader"
	"github.com/sop-operator/sop-operator/internal/spec/adapterplan"
	"github.com/sop-operator/sop-operator/test/postgres"
	"github.com/sop-operator/sop-operator/test/rig"
)

// patience is how long to wait for any progress. After a restart, all runs of a long test are listed first.
const patience = 4 * time.Minute

// await asks at a slow pace, since most questions are requests to the processes under test.
func await(ctx context.Context, what string, done func() bool) error {
	return rig.Until(ctx, patience, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(100 * time.Millisecond)
		return false
	})
}

// havoc has two managers, each behind a proxy of its own, and an archive.
type havoc struct {
	*rig.Rig
	load     *load
	managers [2]*rig.Manager
	proxies  [2]*proxy
	archive  *devcluster.Process
	// postgres is nil if the archive has SQLite.
	postgres *postgres.Server
}

func (h *havoc) start(ctx context.Context, seed uint64) (err error) {
	for i := range h.managers {
		name := fmt.Sprint("manager-", i)
		if h.proxies[i], err = newProxy(h.Rig, name, rand.New(rand.NewPCG(seed, uint64(i+1)))); err != nil {
			return err
		}
		if h.managers[i], err = h.StartManager(name, h.proxies[i].kubeconfig); err != nil {
			return err
		}
	}
	return h.AwaitWebhooks(ctx)
}

type fault struct {
	name   string
	strike func(context.Context) error
	// needs names the SOP of which a run must be under way, if there is one.
	needs string
}

// target finds a process that this program has started. It is 0 while there is none.
type target func(context.Context) int

func component(c podspec.Component) client.MatchingLabels {
	return client.MatchingLabels{podspec.LabelComponent: string(c)}
}

func adapter(key adapterplan.Key) client.MatchingLabels {
	return client.MatchingLabels{podspec.LabelAdapter: key.Name()}
}

// podsOf returns the Pods that have a process.
func podsOf(ctx context.Context, r *rig.Rig, labels client.MatchingLabels) []corev1.Pod {
	var pods corev1.PodList
	running := client.MatchingFields{"status.phase": string(corev1.PodRunning)}
	_ = r.Client.List(ctx, &pods, client.InNamespace(namespace), labels, running) // It is asked again.
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return processOf(&pod) == 0 })
}

// processOf returns the id of a Pod's first process. It is 0 if there is none, or if the Pod's node is lost.
func processOf(pod *corev1.Pod) int {
	statuses := pod.Status.ContainerStatuses
	if len(statuses) == 0 || statuses[0].State.Running == nil || launcher.IsLost(pod) {
		return 0
	}
	pid, _ := strconv.Atoi(strings.TrimPrefix(statuses[0].ContainerID, "process://")) // The launcher has written it.
	return pid
}

func (h *havoc) pod(labels client.MatchingLabels) target {
	return func(ctx context.Context) (pid int) {
		for _, pod := range podsOf(ctx, h.Rig, labels) {
			pid = processOf(&pod)
		}
		return pid
	}
}

// leading returns the leader's index, or -1 unless there is exactly one with the other ready to follow.
func (h *havoc) leading() int {
	for i, m := range h.managers {
		if other := h.managers[1-i]; m.Leads() && other.Ready() && !other.Leads() {
			return i
		}
	}
	return -1
}

func (h *havoc) leader(context.Context) int {
	if i := h.leading(); i >= 0 {
		return h.managers[i].PID()
	}
	return 0
}

// signal sends one, and after a pause lets a stopped process go on.
func signal(find target, sent syscall.Signal, pause time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		var pid int
		err := await(ctx, "the process", func() bool {
			pid = find(ctx)
			return pid > 0 && syscall.Kill(pid, sent) == nil
		})
		time.Sleep(pause)
		if err == nil && sent == syscall.SIGSTOP {
			_ = syscall.Kill(pid, syscall.SIGCONT) // A step's Pod may have been stopped for good meanwhile.
		}
		return err
	}
}

// during has both proxies misbehave.
func (h *havoc) during(m mischief) func(context.Context) error {
	return func(context.Context) error {
		for _, p := range h.proxies {
			defer p.do(m)()
		}
		time.Sleep(5 * time.Second)
		return nil
	}
}

// blindly has a leader signalled while one of the two hears late of what happens.
func (h *havoc) blindly(followerLags bool, sent syscall.Signal, pause time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		var i int
		if err := await(ctx, "a leader", func() bool { i = h.leading(); return i >= 0 }); err != nil {
			return err
		}
		lagging := h.proxies[i]
		if followerLags {
			lagging = h.proxies[1-i]
		}
		defer lagging.do(mischief{holdsWatches: true})()
		time.Sleep(time.Second)
		err := signal(func(context.Context) int { return h.managers[i].PID() }, sent, pause)(ctx)
		time.Sleep(3 * time.Second)
		return err
	}
}

// victim is a process that is killed and paused.
type victim struct {
	name string
	find target
	// needs is as in a fault.
	needs string
}

func (h *havoc) victims() []victim {
	ownPod := client.MatchingLabels{v1alpha1.LabelSOP: "command"}
	victims := []victim{
		{name: "the leader", find: h.leader},
		{name: "the worker", find: h.pod(component(podspec.Worker))},
		{name: "a step", find: h.pod(ownPod), needs: "command"},
		{name: "a waiting Pod", find: h.waitingPod},
		{name: "a kept Pod", find: h.keptPod, needs: "row"},
		{name: "the webhook adapter", find: h.pod(adapter(adapterplan.Webhook))},
		{name: "the API server", find: func(context.Context) int { return h.Server.PID() }},
		{name: "etcd", find: func(context.Context) int { return h.Etcd.PID() }},
		{name: "the archive", find: func(context.Context) int { return h.archive.PID() }},
	}
	for via := range ways {
		if b, exists := h.load.brokers[via]; exists {
			victims = append(victims, victim{name: "the " + b.protocol + " adapter", find: h.pod(adapter(b.key))})
		}
	}
	return victims
}

// schedule returns every fault once for each round, in an order of the round's own.
func (h *havoc) schedule(random *rand.Rand, rounds int) (faults []fault) {
	const moment = 2 * time.Second
	round := []fault{
		{name: "stop the leader, with the follower's watches behind", strike: h.blindly(true, syscall.SIGTERM, 0)},
		{
			name:   "pause the leader past its lease, and wake it with its watches behind",
			strike: h.blindly(false, syscall.SIGSTOP, leader.Duration+4*time.Second),
		},
		{name: "delay watches", strike: h.during(mischief{holdsWatches: true})},
		{name: "lose replies to writes", strike: h.during(mischief{losesReplies: 0.3})},
		{name: "answer 409, 429 and 500", strike: h.during(mischief{refuses: 0.3})},
		{name: "change the configuration of a pool", strike: h.reconfigure, needs: "row"},
	}
	if h.postgres != nil {
		database := func(context.Context) int { return h.postgres.PID() }
		kill := signal(database, syscall.SIGKILL, moment)
		round = append(round, fault{name: "kill the archive's database", strike: kill})
	}
	for _, v := range h.victims() {
		round = append(round,
			fault{name: "kill " + v.name, strike: signal(v.find, syscall.SIGKILL, moment), needs: v.needs},
			fault{name: "pause " + v.name, strike: signal(v.find, syscall.SIGSTOP, moment), needs: v.needs},
		)
	}
	for _, loss := range nodeLosses {
		strike := func(ctx context.Context) error { return h.load.loseNode(ctx, loss) }
		round = append(round, fault{name: loss.name, strike: strike})
	}
	for range rounds {
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		faults = append(faults, round...)
	}
	return faults
}
