package main

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/kube/apiclient"
)

// contender is one way to have runs of ten steps end, with what was measured of it in each round.
type contender struct {
	name                string
	resource, namespace string
	create              func(int) error

	// rates are runs a second. serverCPU and managerCPU are milliseconds for each run.
	rates, serverCPU, managerCPU []float64
}

// floors returns the bare clients that make the writes of a run. The first is the floor of the other parts.
func (b *bench) floors(ctx context.Context, model *v1alpha1.SOPRun) []*contender {
	lean := model.DeepCopy()
	lean.ManagedFields = apiclient.Untracked()
	bare := func(name, resource string, api client.Client, run *v1alpha1.SOPRun) *contender {
		create := func(int) error {
			_, err := imitate(ctx, api, run)
			return err
		}
		return &contender{name: name, resource: resource, namespace: floor, create: create}
	}
	return []*contender{
		bare("the floor on our CRD", "sopruns", b.api, model),
		bare("the floor on our CRD, without managedFields", "sopruns", b.api, lean),
		bare("the floor with no schema", schemalessRuns, b.schemaless, model),
		bare("the floor with no schema, without managedFields", schemalessRuns, b.schemaless, lean),
	}
}

// takeTurn measures one burst.
func (b *bench) takeTurn(ctx context.Context, c *contender) error {
	serverBefore, err := b.serverCPU(ctx)
	if err != nil {
		return err
	}
	_, managerBefore := usage(b.manager.PID())
	rate, err := b.rate(ctx, c.resource, c.namespace, completed, b.runs, c.create)
	if err != nil {
		return err
	}
	_, managerAfter := usage(b.manager.PID())
	serverAfter, err := b.serverCPU(ctx)
	perRun := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(b.runs) }
	c.rates = append(c.rates, rate)
	c.serverCPU = append(c.serverCPU, perRun(serverAfter-serverBefore))
	c.managerCPU = append(c.managerCPU, perRun(managerAfter-managerBefore))
	return err
}

// shareOf returns the median, over the rounds, of a contender's speed against another's.
func (c *contender) shareOf(other *contender) float64 {
	var shares []float64
	for round, rate := range c.rates {
		shares = append(shares, rate/other.rates[round])
	}
	return median(shares)
}

func (c *contender) print() {
	row(c.name+", runs a second", "%.1f of %.1f", median(c.rates), c.rates)
	row("  the API server's CPU for each run", "%.1f ms", median(c.serverCPU))
}

// race has the contenders take turns at a burst, and returns the operator's share of the floor's speed.
func (b *bench) race(ctx context.Context, rivals argo) (share float64, err error) {
	runs, err := b.observe(ctx, "sopruns", served)
	if err != nil {
		return 0, err
	}
	model, err := b.one(ctx, runs, served, "ten", completed)
	runs.stop()
	if err != nil {
		return 0, err
	}
	floors := b.floors(ctx, model)
	ours := &contender{name: "the operator", resource: "sopruns", namespace: served, create: b.starter(ctx, "ten")}
	for round := 1; round <= b.rounds; round++ {
		for _, bare := range floors {
			if err := b.takeTurn(ctx, bare); err != nil {
				return 0, err
			}
		}
		if err := b.profile(ctx, "speed", func() error { return b.takeTurn(ctx, ours) }); err != nil {
			return 0, err
		}
		err := rivals.each(ctx, b, func(name string, _ int) error {
			rate, err := rivals.burst(ctx, b, name)
			row(fmt.Sprintf("%s, runs a second in round %d", name, round), "%.1f", rate)
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	ours.print()
	row("  the manager's CPU for each run", "%.1f ms", median(ours.managerCPU))
	for _, bare := range floors {
		bare.print()
		row("  the operator's share of this floor", "%.0f%%", 100*ours.shareOf(bare))
	}
	return ours.shareOf(floors[0]), nil
}
