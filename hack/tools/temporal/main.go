// Temporal is the other contender of `make bench-node`: a Temporal worker that runs commands as activities, and its
// client.
//
// It reads one number from each line of its input, and starts a workflow that runs the command that many times in a
// row. It answers with a line that has the nanoseconds from before its request until it had the workflow's result.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const (
	taskQueue = "commands"
	// patience only ends a workflow that would hang.
	patience = 2 * time.Minute
)

func main() {
	address := flag.String("address", client.DefaultHostPort, "the address of the server")
	command := flag.String("command", "echo ok", "what each activity gives to sh -c")
	flag.Parse()
	if err := serve(*address, *command); err != nil {
		log.Fatal(err)
	}
}

func serve(address, command string) error {
	onlyErrors := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	server, err := client.Dial(client.Options{HostPort: address, Logger: temporallog.NewStructuredLogger(onlyErrors)})
	if err != nil {
		return err
	}
	defer server.Close()

	commands := worker.New(server, taskQueue, worker.Options{})
	commands.RegisterWorkflow(runInARow)
	commands.RegisterActivity(runCommand)
	if err := commands.Start(); err != nil {
		return err
	}
	defer commands.Stop()

	requests := bufio.NewScanner(os.Stdin)
	for requests.Scan() {
		count, err := strconv.Atoi(requests.Text())
		if err != nil {
			return err
		}
		took, err := timeWorkflow(server, command, count)
		if err != nil {
			return err
		}
		fmt.Println(took.Nanoseconds())
	}
	return requests.Err()
}

func timeWorkflow(server client.Client, command string, count int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()

	began := time.Now()
	run, err := server.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: taskQueue}, runInARow, command, count)
	if err != nil {
		return 0, err
	}
	if err := run.Get(ctx, nil); err != nil {
		return 0, err
	}
	return time.Since(began), nil
}

// runInARow is the workflow. Like a step, an activity is not repeated when it fails.
func runInARow(ctx workflow.Context, command string, count int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: patience,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	for range count {
		if err := workflow.ExecuteActivity(ctx, runCommand, command).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// runCommand is the activity.
func runCommand(ctx context.Context, command string) (string, error) {
	output, err := exec.CommandContext(ctx, "sh", "-c", command).Output()
	return string(output), err
}
