package launcher

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const restartDelay = 500 * time.Millisecond

// program is a container, as a process.
type program struct {
	name, dir string
	argv, env []string
}

// sandbox runs one Pod: its init containers, and then its first container.
type sandbox struct {
	*launcher
	pod      *corev1.Pod
	dir      string
	programs []program

	// term ends with SIGTERM, and kill with SIGKILL.
	term, kill         context.Context
	sendTerm, sendKill context.CancelFunc
	grace              time.Duration
	done               chan struct{}

	volumes   sync.Mutex
	unmounted bool
}

func (s *sandbox) running() bool {
	if s == nil {
		return false
	}
	select {
	case <-s.done:
		return false
	default:
		return true
	}
}

// stop may be called again, with a shorter grace.
func (s *sandbox) stop(grace time.Duration) {
	if s.term.Err() == nil || grace < s.grace {
		s.grace = grace
		s.sendTerm()
		time.AfterFunc(grace, s.sendKill)
	}
}

func (s *sandbox) start() {
	s.term, s.sendTerm = context.WithCancel(context.Background())
	s.kill, s.sendKill = context.WithCancel(context.Background())
	go func() {
		defer close(s.done)
		status := s.run()
		s.volumes.Lock()
		if s.unmounted = true; os.RemoveAll(filepath.Join(s.dir, "volumes")) != nil {
			s.Log.Info("Some of a Pod's files could not be removed", "dir", s.dir)
		}
		s.volumes.Unlock()
		s.publish(status)
	}()
}

// run returns the Pod's last status.
func (s *sandbox) run() corev1.PodStatus {
	status, last := corev1.PodStatus{Phase: corev1.PodFailed}, len(s.programs)-1
	for i, p := range s.programs[:last] {
		end := s.exec(p, func(int) {})
		status.InitContainerStatuses = append(status.InitContainerStatuses,
			corev1.ContainerStatus{Name: p.name, Image: s.pod.Spec.InitContainers[i].Image, State: corev1.ContainerState{Terminated: end}})
		if end.ExitCode != 0 {
			return status
		}
	}
	container := corev1.ContainerStatus{Name: s.programs[last].name, Image: s.pod.Spec.Containers[0].Image}
	for ; ; container.RestartCount++ {
		end := s.exec(s.programs[last], func(pid int) {
			container.ContainerID, container.Ready = fmt.Sprint("process://", pid), true
			container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
			s.publish(corev1.PodStatus{
				Phase: corev1.PodRunning, InitContainerStatuses: status.InitContainerStatuses, ContainerStatuses: []corev1.ContainerStatus{container},
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			})
		})
		if s.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || s.term.Err() != nil {
			container.State, container.Ready = corev1.ContainerState{Terminated: end}, false
			if status.ContainerStatuses = []corev1.ContainerStatus{container}; end.ExitCode == 0 {
				status.Phase = corev1.PodSucceeded
			}
			return status
		}
		container.LastTerminationState.Terminated = end
		time.Sleep(restartDelay)
	}
}

// exec runs a program in a session of its own. As in a container, all in it ends with the first process.
func (s *sandbox) exec(p program, started func(pid int)) *corev1.ContainerStateTerminated {
	end := &corev1.ContainerStateTerminated{Reason: "StartError", ExitCode: 128, StartedAt: metav1.Now()}
	defer func() { end.FinishedAt = metav1.Now() }()
	logPath := filepath.Join(s.dir, p.name+".log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		end.Message = err.Error()
		return end
	}
	defer log.Close()
	cmd := exec.CommandContext(s.term, p.argv[0], p.argv[1:]...)
	tag := newContainerTag()
	cmd.Env = append(slices.Clone(p.env), tag)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.dir, log, log, sessionAttributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		end.Message = err.Error()
		return end
	}
	defer context.AfterFunc(s.kill, func() { _ = cmd.Process.Kill() })()
	started(cmd.Process.Pid)
	_ = cmd.Wait() // The process's state says it all.
	killLeftovers(cmd.Process.Pid, tag)
	wait, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch end.Reason, end.ExitCode = "Error", int32(wait.ExitStatus()); {
	case wait.Signaled():
		end.ExitCode = 128 + int32(wait.Signal())
	case end.ExitCode == 0:
		end.Reason = "Completed"
	default:
		text, _ := os.ReadFile(logPath)
		end.Message = string(bytes.ToValidUTF8(text[max(len(text)-2048, 0):], nil))
	}
	return end
}

// publish stores a status, through a restart of the API server too.
func (s *sandbox) publish(status corev1.PodStatus) {
	// Each try may finish, so that a Pod which is killed still gets its last status.
	const tryTimeout = 5 * time.Second
	_, err := backoff.Retry(s.kill, func() (struct{}, error) {
		ctx, cancel := context.WithTimeout(context.Background(), tryTimeout)
		defer cancel()
		pod := &corev1.Pod{}
		err := s.live.Get(ctx, client.ObjectKeyFromObject(s.pod), pod)
		if err != nil || pod.UID != s.pod.UID || hasEnded(pod) || IsLost(pod) {
			return struct{}{}, client.IgnoreNotFound(err)
		}
		status.QOSClass, status.StartTime = pod.Status.QOSClass, &pod.CreationTimestamp
		pod.Status = status
		return struct{}{}, s.Status().Update(ctx, pod)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	if err != nil {
		s.Log.Error(err, "A Pod's status was not stored", "pod", s.pod.Name)
	}
}
