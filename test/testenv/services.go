package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/repo"
)

// Service returns the path of a server that `make services` has provided.
func Service(t *testing.T, name string) string {
	t.Helper()
	path, err := FindService(name)
	if errors.Is(err, os.ErrNotExist) && os.Getenv("SOP_REQUIRE_SERVICES") == "" {
		t.Skipf("there is no %s; see `make services`", name)
	}
	must.Succeed(t, err)
	return path
}

// FindService is Service outside a test.
func FindService(name string) (string, error) {
	return filepath.EvalSymlinks(repo.Path("bin", "services", name))
}
