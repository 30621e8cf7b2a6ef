package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/ui/console"
	"github.com/sop-operator/sop-operator/test/rig"
)

// console times its views of many finished runs, against one list of them as kubectl would ask for it.
func (b *bench) console(ctx context.Context) error {
	runs, err := b.observe(ctx, "sopruns", served)
	if err != nil {
		return err
	}
	model, err := b.one(ctx, runs, served, "ten", completed)
	var list v1alpha1.SOPRunList
	runs.stop()
	if err := cmp.Or(err, b.api.List(ctx, &list, client.InNamespace(floor))); err != nil {
		return err
	}
	err = burst(ctx, b.many-len(list.Items), func(int) error { _, err := imitate(ctx, b.api, model); return err })
	began := time.Now()
	if err := cmp.Or(err, b.api.List(ctx, &list, client.InNamespace(floor))); err != nil {
		return err
	}
	listing := time.Since(began)
	row(fmt.Sprintf("one list of %d runs", len(list.Items)), "%s", milliseconds(listing))

	user, errUser := userclient.New(b.Config(devcluster.Admin.Name), floor)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := cmp.Or(err, errUser); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := console.New(listener, console.Options{Cluster: user})
	go func() { _ = server.Serve(ctx) }() // If it fails, so do the views.
	show := func(view string) error {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s/views%s", listener.Addr(), view), nil) // The address is well-formed.
		request.Header.Set("Authorization", "Bearer "+server.Token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", view, response.Status)
		}
		return err
	}
	compare := func(what string, took time.Duration) {
		row(what, "%s, %.3f times that", milliseconds(took), took.Seconds()/listing.Seconds())
	}
	began = time.Now()
	err = rig.Until(ctx, patience, "the console", func() bool { return show("/runs") == nil })
	compare("from the launch to the first page", time.Since(began))
	for _, view := range []string{"/runs", "/runs?q=ten+completed&page=100", "/", "/runs/" + list.Items[0].Name} {
		var times []time.Duration
		for range 21 {
			began := time.Now()
			err = cmp.Or(err, show(view))
			times = append(times, time.Since(began))
		}
		compare("the view "+view+", median", median(times))
	}
	return err
}
