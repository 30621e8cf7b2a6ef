// Package archive tests the archive and its evidence, on SQLite and on PostgreSQL.
package archive

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/test/must"
	"github.com/sop-operator/sop-operator/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, testenv.Options{})
}

// site is an archive with its database, and the namespace of a test.
type site struct {
	testenv.Namespace
	archive *testenv.ArchiveProcess
	// db is a connection of the test's own, as a database's admin has one.
	db *sql.DB
}

// suite is what must hold on every database. Its tests share one archive, and run one after another.
var suite = []struct {
	name string
	test func(site)
}{
	{"a pruned run is still there whole", prunedRunIsWhole},
	{"a large run is stored whole", largeRunIsWhole},
	{"each step of a Pod keeps its log", eachStepOfAPodKeepsItsLog},
	{"a deletion names who did it", deletionNamesWhoDidIt},
	{"an outage holds only the pruning", outageHoldsOnlyPruning},
	{"a restored run is unverified", restoredRunIsUnverified},
	{"only those who may list runs can read", onlyListersRead},
	{"a new namespace of an old name sees nothing", newNamespaceSeesNothing},
	{"filters find the same in both places", filtersAgree},
	{"a changed export is found out", changedExportIsFoundOut},
	{"a changed database is found out", changedDatabaseIsFoundOut},
	{"a key can be rotated", keyCanBeRotated},
	{"old runs expire", oldRunsExpire},
	{"a lost database is filled again", lostDatabaseIsFilledAgain},
}

func runSuite(t *testing.T, driver, database string) {
	// This one is from before the archive was turned on.
	early := testenv.NewNamespace(t)
	early.Define("job", "", testenv.NoopStep)
	run := early.AwaitPhase(early.Start("job", ""), v1alpha1.RunCompleted).Name
	early.Expect(0, testenv.Plugin("runs"), run)
	early.As("alice").Expect(1, testenv.Plugin("evidence"), "no archive is installed")

	archive := testenv.StartArchive(t, database)
	db, err := sql.Open(driver, database)
	must.Succeed(t, err)
	defer db.Close()
	s := site{early, archive, db}
	s.verify(0, s.export(run), "Verified: 1 statement")
	for _, c := range suite {
		t.Run(c.name, func(t *testing.T) { c.test(site{testenv.NewNamespace(t), archive, db}) })
		must.Succeed(t, testenv.Plane.AwaitArchive(t.Context()))
	}
}

func TestOnSQLite(t *testing.T) {
	runSuite(t, "sqlite", filepath.Join(t.TempDir(), "archive.db")+"?_pragma=busy_timeout(10000)")
}

func TestOnPostgreSQL(t *testing.T) {
	runSuite(t, "pgx", testenv.StartPostgres(t, "archive").URL("postgres"))
}

// output returns what the plugin prints as data.
func (s site) output(args ...string) string {
	s.T.Helper()
	command := s.KubectlCommand(testenv.Plugin(args...)...)
	command.Stderr = s.T.Output()
	output, err := command.Output()
	must.Succeed(s.T, err)
	return string(output)
}

// export returns the lines of some evidence.
func (s site) export(args ...string) []string {
	s.T.Helper()
	return strings.Fields(s.output(append([]string{"evidence"}, args...)...))
}

// verify checks the lines of an export with all the archive's keys.
func (s site) verify(code int, lines []string, parts ...string) {
	s.T.Helper()
	s.verifyWith(s.output("evidence", "--keys"), code, lines, parts...)
}

func (s site) verifyWith(keys string, code int, lines []string, parts ...string) {
	s.T.Helper()
	path := filepath.Join(s.T.TempDir(), "keys.pem")
	must.Succeed(s.T, os.WriteFile(path, []byte(keys), 0o600))
	command := exec.CommandContext(s.T.Context(), "kubectl-sop", "verify", "-", "--key", path)
	command.Env, command.Stdin = []string{"KUBECONFIG=" + os.DevNull}, strings.NewReader(strings.Join(lines, "\r\n"))
	output, _ := command.CombinedOutput()
	must.Contain(s.T, string(output), parts...)
	must.Equal(s.T, command.ProcessState.ExitCode(), code)
}

// names returns those of the runs that the plugin lists.
func (s site) names(args ...string) (names []string) {
	s.T.Helper()
	var list v1alpha1.SOPRunList
	must.Succeed(s.T, json.Unmarshal([]byte(s.output(append([]string{"runs", "-o", "json"}, args...)...)), &list))
	for _, run := range list.Items {
		names = append(names, run.Name)
	}
	return names
}

// finish takes some runs of the SOP job to their end, and waits until they are stored.
func (s site) finish(n int) (names []string) {
	s.T.Helper()
	must.Succeed(s.T, client.IgnoreAlreadyExists(s.Create(s.T.Context(), s.Parse("job", "", testenv.NoopStep))))
	for range n {
		name := s.AwaitPhase(s.Start("job", ""), v1alpha1.RunCompleted).Name
		s.awaitRow("runs", name)
		names = append(names, name)
	}
	return names
}

func (s site) awaitRow(table, run string) {
	s.T.Helper()
	must.Eventually(s.T, func() error {
		return s.db.QueryRowContext(s.T.Context(), "SELECT name FROM "+table+" WHERE namespace = $1 AND name = $2", s.Name, run).Scan(&run)
	})
}

func (s site) exec(query string, args ...any) {
	s.T.Helper()
	_, err := s.db.ExecContext(s.T.Context(), query, args...)
	must.Succeed(s.T, err)
}

func (s site) deleteAs(user, run string) {
	s.T.Helper()
	s.Grant("admin", user)
	must.Eventually(s.T, func() error { return s.As(user).Delete(s.T.Context(), &v1alpha1.SOPRun{ObjectMeta: s.Meta(run)}) })
}

// awaitOutput waits until a command of the plugin prints a text.
func (s site) awaitOutput(part string, args ...string) {
	s.T.Helper()
	must.Eventually(s.T, func() error {
		if output, _ := s.Kubectl("", testenv.Plugin(args...)...); !strings.Contains(output, part) {
			return fmt.Errorf("%q is missing from:\n%s", part, output)
		}
		return nil
	})
}
