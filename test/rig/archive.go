package rig

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/sop-operator/sop-operator/internal/dev/devcluster"
	"github.com/sop-operator/sop-operator/internal/operator/archive/store"
	"github.com/sop-operator/sop-operator/test/postgres"
)

// StartPostgres starts a server that lives as long as the rig. It returns nil if there is no such initdb.
func (r *Rig) StartPostgres(ctx context.Context, initdb string) (*postgres.Server, error) {
	path, err := FindService("PostgreSQL", initdb)
	if path == "" {
		return nil, err
	}
	bin := filepath.Dir(path)
	log, err := os.Create(filepath.Join(r.Dir, "logs", "postgres.log"))
	if err != nil {
		return nil, err
	}
	r.postgres, err = postgres.Start(ctx, postgres.Options{Bin: bin, User: "archive", Durable: true, Log: log})
	return r.postgres, err
}

// StartArchive installs an archive, and starts it with more flags. It does not wait for it.
// database is the path of an SQLite file, or the URL of a PostgreSQL database.
func (r *Rig) StartArchive(ctx context.Context, database string, flags ...string) (*devcluster.Process, error) {
	addresses, err := devcluster.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	command, err := r.ArchiveCommand(r.Program, addresses[0])
	if err := cmp.Or(err, r.InstallArchive(ctx, addresses[0])); err != nil {
		return nil, err
	}
	if store.IsPostgres(database) {
		command = append([]string{"env", "SOP_OPERATOR_DATABASE_URL=" + database}, command...)
	} else {
		command = append(command, "--database="+database)
	}
	return r.Run("archive", append(command, flags...)...)
}
