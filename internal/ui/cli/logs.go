package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/engine"
	"github.com/sop-operator/sop-operator/internal/run/progress"
	"github.com/sop-operator/sop-operator/internal/run/record"
)

// attemptLog is the log of one attempt, as -o prints it.
type attemptLog struct {
	userclient.PodAttempt
	Log string `json:"log"`
	// Gone says that the Pod was deleted, and its log with it.
	Gone bool `json:"gone,omitempty"`
}

func logsCommand() *cobra.Command {
	var (
		follow bool
		item   int32
	)
	cmd := clusterCommand(&cobra.Command{
		Use:   "logs RUN [-f] [--item N]",
		Short: "Print what the Pods of a run's steps have printed",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, c *connection, args []string) error {
		if item < 0 {
			return usagef("--item takes the index of an item, from 0")
		}
		found, err := c.Record(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		run := found.Run
		follow = follow && !found.Archived
		reader := newLogReader(cmd, c, follow)
		if cmd.Flags().Changed("item") {
			reader.only = &item
		}
		done := func(run *v1alpha1.SOPRun) bool {
			err = reader.catchUp(run)
			return err != nil || !follow || engine.Settled(&run.Status)
		}
		if !done(run) {
			_, errWatch := c.FollowItems(cmd.Context(), run, done)
			err = cmp.Or(err, errWatch)
		}
		if err != nil && cmd.Context().Err() == nil {
			return err
		}
		return c.format.show(cmd, reader.logs, func(io.Writer) {
			switch {
			case len(reader.logs) > 0:
			case reader.only != nil:
				fmt.Fprintf(stderr(cmd), "No item %d of run %s has run in a Pod of its own. Items are counted from 0.\n", item, run.Name)
			default:
				fmt.Fprintf(stderr(cmd), "No step of run %s has run in a Pod of its own.\n", run.Name)
			}
		})
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on with each step as it runs, until the run ends")
	cmd.Flags().Int32Var(&item, "item", 0, "print only the logs of the item of a for_each that has this index, from 0")
	return cmd
}

type logReader struct {
	cmd               *cobra.Command
	remote            *userclient.Client
	follow, forPeople bool
	// only is the index of the one item to read, if it is set.
	only *int32

	logs []attemptLog
	// pastAttempts counts the attempts that are read to their end. pastItems has such items of the attempt after them.
	pastAttempts int32
	pastItems    map[int32]bool
	// pastTimes counts how often each section has been read, by the name of its log. An item's is there for each retry.
	pastTimes map[string]int
}

func newLogReader(cmd *cobra.Command, c *connection, follow bool) *logReader {
	return &logReader{
		cmd:       cmd,
		remote:    c.Client,
		follow:    follow,
		forPeople: c.format == forPeople,
		logs:      []attemptLog{},
		pastItems: map[int32]bool{},
		pastTimes: map[string]int{},
	}
}

// catchUp reads the logs of the attempts that have begun since the last call.
func (r *logReader) catchUp(run *v1alpha1.SOPRun) error {
	own := map[int32]userclient.PodAttempt{}
	for _, attempt := range userclient.PodAttempts(run) {
		own[attempt.Attempt] = attempt
	}
	for {
		number := r.pastAttempts + 1
		if attempt, hasPod := own[number]; hasPod && r.only == nil {
			if err := r.add(attempt, attemptLabel(run, number)); err != nil {
				return err
			}
		}
		for _, item := range progress.ItemsOf(run, number) {
			if err := r.addItem(run, item); err != nil {
				return err
			}
		}
		if int(number) > len(run.Status.Steps) {
			return nil
		}
		r.pastAttempts = number
		clear(r.pastItems)
	}
}

// attemptLabel names the step of an attempt, which may be open.
func attemptLabel(run *v1alpha1.SOPRun, attempt int32) string {
	if int(attempt) > len(run.Status.Steps) {
		return stepLabel(run, run.Status.CurrentStep)
	}
	result := &run.Status.Steps[attempt-1]
	if result.Carried {
		return stepLabel(run, result.Number) + " (carried over)"
	}
	return stepLabel(run, result.Number)
}

func (r *logReader) addItem(run *v1alpha1.SOPRun, item progress.Item) error {
	if r.pastItems[item.Index] || r.only != nil && item.Index != *r.only {
		return nil
	}
	attempts, err := r.remote.ItemPods(r.cmd.Context(), run, item)
	if err != nil {
		return err
	}
	for _, attempt := range attempts {
		label := attemptLabel(run, item.Attempt) + ", " + item.Label()
		if attempt.Run != "" {
			label += fmt.Sprintf(", step %s of run %s", attempt.RunStep, attempt.Run)
		}
		if err := r.add(attempt, label); err != nil {
			return err
		}
	}
	r.pastItems[item.Index] = item.Ended()
	return nil
}

// add reads what it has not read before of an attempt's log.
func (r *logReader) add(attempt userclient.PodAttempt, label string) error {
	name := record.LogName(attempt.Pod, attempt.Part.Section)
	past := r.pastTimes[name]
	readsAllRetries := attempt.Part.Through == 0
	if !readsAllRetries && attempt.Part.Through <= past {
		return nil
	}
	r.pastTimes[name] = attempt.Part.Through
	attempt.Part.After = max(attempt.Part.After, past)

	stream, err := r.remote.Log(r.cmd.Context(), attempt, userclient.LogOptions{Follow: r.follow})
	isGone := apierrors.IsNotFound(err)
	if isGone {
		stream = io.NopCloser(strings.NewReader(""))
	} else if err != nil {
		return err
	}
	defer stream.Close()
	log := bufio.NewReader(stream)
	if readsAllRetries && past > 0 && isEmpty(log) {
		// The item has ended, and was followed to its last retry.
		return nil
	}

	entry := attemptLog{PodAttempt: attempt, Gone: isGone}
	if r.forPeople {
		err = r.print(entry, label, log)
	} else {
		var text []byte
		text, err = io.ReadAll(log)
		entry.Log = string(text)
	}
	if err != nil {
		return err
	}
	r.logs = append(r.logs, entry)
	return nil
}

func isEmpty(log *bufio.Reader) bool {
	_, err := log.Peek(1)
	return errors.Is(err, io.EOF)
}

func (r *logReader) print(entry attemptLog, label string, log *bufio.Reader) error {
	fmt.Fprintf(stdout(r.cmd), "==> %s, in Pod %s\n", label, entry.Pod)
	if entry.Gone {
		fmt.Fprintln(stderr(r.cmd), "The Pod is gone, and its log with it.")
	}
	// By lines, so that no character is split on its way to the terminal.
	for {
		line, err := log.ReadString('\n')
		if line != "" {
			fmt.Fprintln(stdout(r.cmd), strings.TrimRight(line, "\r\n"))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
