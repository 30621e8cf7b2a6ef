//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

const (
	// benchCommand is what every contender gives to sh -c.
	benchCommand = "echo ok"
	rowLength    = 10
	fanOutItems  = 100
)

// contender is one way to do some work.
type contender struct {
	name    string
	measure func() time.Duration
	took    []time.Duration
}

// comparison is one row of the results.
type comparison struct {
	work string
	// divisor turns the time of a run into that of one of its commands.
	divisor      time.Duration
	ours, theirs *contender
}

// BenchmarkCommands has the contenders take turns, each on a quiet node with a full pool.
//
// Each time is measured by a client that is already connected. It starts before the request that creates the run, the
// workflow or the Job, and ends when the client learns that all of that has completed. The pool refills meanwhile.
func BenchmarkCommands(b *testing.B) {
	node := newBenchNode(newLife(b))
	comparisons := comparisonsOn(node, startTemporal(node.shell))
	for b.Loop() {
		for _, row := range comparisons {
			for _, c := range row.contenders() {
				node.awaitQuiet()
				c.took = append(c.took, c.measure()/row.divisor)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	node.succeed(printResults(comparisons))
}

func comparisonsOn(node benchNode, engine *temporal) []comparison {
	run := func(name, sop string, format v1alpha1.Format, steps []v1alpha1.Step) *contender {
		return &contender{name: name, measure: node.define(sop, format, steps)}
	}
	workflow := func(commands int) *contender {
		if engine == nil {
			return nil
		}
		return &contender{name: "Temporal", measure: func() time.Duration { return engine.timeWorkflow(commands) }}
	}
	return []comparison{{
		work:    fmt.Sprintf("A step in a row of %d", rowLength),
		divisor: rowLength,
		ours:    run("from a pool", "row", v1alpha1.Format2, commands(pooledAgent, rowLength)),
		theirs:  workflow(rowLength),
	}, {
		work:    "A run of one command",
		divisor: 1,
		ours:    run("from a pool", "first", v1alpha1.Format2, commands(pooledAgent, 1)),
		theirs:  workflow(1),
	}, {
		work:    "A run of one command in format 1",
		divisor: 1,
		ours:    run("without a pool", "cold", v1alpha1.Format1, commands(plainAgent, 1)),
		theirs:  &contender{name: "a bare Job", measure: node.timeBareJob},
	}, {
		work:    fmt.Sprintf("%d items, %d at a time", fanOutItems, poolSize),
		divisor: 1,
		ours:    run("from a pool", "items", v1alpha1.Format2, node.fanOut(pooledAgent, fanOutItems)),
		theirs:  run("without a pool", "cold-items", v1alpha1.Format2, node.fanOut(plainAgent, fanOutItems)),
	}}
}

func (c comparison) contenders() []*contender {
	if c.theirs == nil {
		return []*contender{c.ours}
	}
	return []*contender{c.ours, c.theirs}
}

func (c *contender) median() time.Duration {
	return slices.Sorted(slices.Values(c.took))[len(c.took)/2]
}

func (c *contender) String() string {
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("%s: %.1f ms (%.1f to %.1f)",
		c.name, milliseconds(c.median()), milliseconds(slices.Min(c.took)), milliseconds(slices.Max(c.took)))
}

func printResults(comparisons []comparison) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nWork\tMedian of %d (range)\tAgainst\tRatio\n", len(comparisons[0].ours.took))
	for _, row := range comparisons {
		if row.theirs == nil {
			fmt.Fprintf(table, "%s\t%s\tskipped\t\n", row.work, row.ours)
			continue
		}
		ratio := float64(row.ours.median()) / float64(row.theirs.median())
		fmt.Fprintf(table, "%s\t%s\t%s\t%.2f\n", row.work, row.ours, row.theirs, ratio)
	}
	return table.Flush()
}
