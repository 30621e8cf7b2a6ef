//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const temporalHost, temporalPort = "127.0.0.1", "7233"

// temporal is a Temporal server with its database in a file, and the worker and client in hack/tools/temporal.
type temporal struct {
	shell
	requests io.Writer
	answers  io.Reader
}

// startTemporal returns nil if the programs are not there.
func startTemporal(s shell) *temporal {
	for _, program := range []string{"temporal", "temporal-worker"} {
		if _, err := exec.LookPath(program); err != nil {
			fmt.Printf("Skipping the comparison with Temporal: there is no %s in bin or on the PATH.\n", program)
			return nil
		}
	}
	fmt.Println(s.run("temporal --version"))
	address := temporalHost + ":" + temporalPort
	s.background(exec.CommandContext(s.t.Context(), "temporal", "server", "start-dev",
		"--headless",
		"--ip", temporalHost,
		"--port", temporalPort,
		"--db-filename", filepath.Join(s.t.TempDir(), "temporal.db"),
		"--log-level", "error",
	))
	s.await("default", "temporal operator namespace describe --namespace default --address %s", address)

	worker := exec.CommandContext(s.t.Context(), "temporal-worker", "-address", address, "-command", benchCommand)
	requests, err := worker.StdinPipe()
	s.succeed(err)
	answers, err := worker.StdoutPipe()
	s.succeed(err)
	s.background(worker)
	return &temporal{shell: s, requests: requests, answers: bufio.NewReader(answers)}
}

// background starts a program that has the test's context, and so ends with the test.
func (s shell) background(program *exec.Cmd) {
	program.Stderr = os.Stderr
	s.succeed(program.Start())
	s.t.Cleanup(func() { _ = program.Wait() }) // It has been killed.
}

// timeWorkflow returns the time of a workflow with so many commands in a row, as its client has measured it.
func (t *temporal) timeWorkflow(commands int) time.Duration {
	_, err := fmt.Fprintln(t.requests, commands)
	t.succeed(err)
	var nanoseconds int64
	_, err = fmt.Fscanln(t.answers, &nanoseconds)
	t.succeed(err)
	return time.Duration(nanoseconds)
}
