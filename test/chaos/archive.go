package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/evidence"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

// startArchive runs it on PostgreSQL if there is such an initdb, and else on SQLite.
func (h *havoc) startArchive(ctx context.Context, initdb string) (err error) {
	h.postgres, err = h.StartPostgres(ctx, initdb)
	if err != nil {
		return err
	}
	database := filepath.Join(h.Dir, "archive.db")
	if h.postgres != nil {
		database = h.postgres.URL("postgres")
	}
	h.archive, err = h.StartArchive(ctx, database)
	if err != nil {
		return err
	}
	return h.AwaitArchive(ctx)
}

// awaitExport returns the archive's statements once it has caught up with the runs, or has long stopped to grow.
func (h *havoc) awaitExport(ctx context.Context, happened checker.Record) ([]checker.Statement, error) {
	var err error
	most := 0
	for grew := time.Now(); time.Since(grew) < patience && ctx.Err() == nil; time.Sleep(time.Second) {
		happened.Archived, err = h.export(ctx)
		if err == nil && checker.ArchivedOnce(happened) == nil {
			break
		}
		if len(happened.Archived) > most {
			most = len(happened.Archived)
			grew = time.Now()
		}
	}
	return happened.Archived, cmp.Or(err, ctx.Err())
}

// export gets the namespace's evidence and verifies it, as an auditor does.
func (h *havoc) export(ctx context.Context) ([]checker.Statement, error) {
	auditor, err := userclient.New(h.Config(devcluster.Admin.Name), namespace)
	if err != nil {
		return nil, err
	}
	export, errExport := readAll(auditor.Evidence(ctx, false, record.Filter{}))
	public, errKeys := readAll(auditor.EvidenceKeys(ctx))
	var keys evidence.Keys
	if err := cmp.Or(errExport, errKeys, keys.Add([]byte(public))); err != nil {
		return nil, fmt.Errorf("exporting the archive: %w", err)
	}
	if err := os.WriteFile(filepath.Join(h.Dir, "export.jsonl"), []byte(export), 0o600); err != nil {
		return nil, err
	}
	verdict, err := evidence.Verify(ctx, strings.NewReader(export), &keys, func(evidence.Claim) {})
	if err != nil {
		return nil, err
	}
	if len(verdict.Faults) > 0 {
		return nil, fmt.Errorf("the export does not verify: %v", verdict.Faults)
	}
	return checker.ReadExport(export)
}

func readAll(body io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return string(text), err
}
