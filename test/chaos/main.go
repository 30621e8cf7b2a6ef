// Command chaos sends runs to two managers while it breaks everything around them, and then has the checker judge.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sop-operator/sop-operator/test/rig"
)

const namespace = "chaos"

type options struct {
	runs, rounds                int
	limit                       time.Duration
	light                       float64
	seed                        uint64
	mosquitto, rabbitmq, initdb string
}

func main() {
	var o options
	flag.IntVar(&o.runs, "runs", 3000, "how many triggers to send, at least")
	flag.IntVar(&o.rounds, "rounds", 4, "how often to go through all faults")
	flag.Float64Var(&o.light, "light", 0, "the share of the triggers whose runs only queue and wait, from 0 to 1")
	flag.DurationVar(&o.limit, "limit", 0, "the time after which to leave out the remaining triggers and faults")
	flag.Uint64Var(&o.seed, "seed", 1, "decides the runs and the order of the faults")
	program := flag.String("program", "bin/static/sop-operator", "the operator")
	flag.StringVar(&o.mosquitto, "mosquitto", "bin/services/mosquitto", "the MQTT broker, if there is one")
	flag.StringVar(&o.rabbitmq, "rabbitmq", "bin/services/rabbitmq-server", "the AMQP broker, if there is one")
	flag.StringVar(&o.initdb, "initdb", "bin/services/initdb", "PostgreSQL's initdb; without it, SQLite is used")
	flag.Parse()
	rig.Main(*program, users, o.run)
}

func (o options) run(ctx context.Context, r *rig.Rig) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	brokers, err := startBrokers(ctx, r, o)
	if err != nil {
		return err
	}
	history, err := follow(ctx, r.Dir, stop)
	if err != nil {
		return err
	}
	l := newLoad(r, history, brokers)
	h := &havoc{Rig: r, load: l}
	if err := h.start(ctx, o.seed); err != nil {
		return err
	}
	if err := h.startArchive(ctx, o.initdb); err != nil {
		return err
	}
	if err := l.setUp(ctx); err != nil {
		return err
	}
	go sweepJobs(ctx, r)
	go history.compact(ctx)

	// Even if the faults cannot be finished, the checker may tell why.
	errFaults := o.strikeAll(ctx, h)
	record := l.settle(ctx)
	if ctx.Err() != nil {
		return errors.Join(errFaults, context.Cause(ctx))
	}
	say("the runs have settled")
	record.Archived, err = h.awaitExport(ctx, record)
	say("the archive is exported")
	err = errors.Join(errFaults, err, judge(record))
	if err != nil {
		err = errors.Join(err, keep(record, r.Dir))
	}
	return err
}

// strikeAll has each fault strike with its own share of the triggers on their way.
func (o options) strikeAll(ctx context.Context, h *havoc) error {
	random := rand.New(rand.NewPCG(o.seed, 0))
	faults := h.schedule(random, o.rounds)
	share := (o.runs + len(faults) - 1) / len(faults)
	triggers := &planner{random: random, light: o.light}
	began := time.Now()
	for i, f := range faults {
		if o.limit > 0 && time.Since(began) > o.limit {
			say("the time is up; %d faults and their %d triggers are left out", len(faults)-i, (len(faults)-i)*share)
			return nil
		}
		done := h.load.done.Load()
		rate := float64(done) / time.Since(began).Seconds()
		say("%d of %d done, %.1f a second; fault %d of %d: %s", done, share*len(faults), rate, i+1, len(faults), f.name)

		batch := triggers.next(share, f.needs)
		sent := make(chan error, 1)
		go func() { sent <- h.load.sendAll(ctx, batch) }()
		// A step is short, and must be looked for from before its start.
		if f.needs == "" {
			time.Sleep(500 * time.Millisecond)
		}
		errStrike := f.strike(ctx)
		if err := errors.Join(errStrike, <-sent); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

// say prints a line of progress.
func say(format string, args ...any) {
	fmt.Printf("%s  %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
