package checker

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Statement is what an export of the archive says about one run.
type Statement struct {
	Chain struct {
		Sequence int
		Previous string
	}
	Run    Write
	Digest string `json:"-"`
}

// ReadExport returns the statements about runs in an export.
func ReadExport(export string) (statements []Statement, err error) {
	for line := range strings.Lines(export) {
		var envelope struct{ Payload []byte }
		if err := json.Unmarshal([]byte(line), &envelope); err != nil {
			return nil, err
		}
		var payload struct {
			PredicateType string
			Predicate     Statement
		}
		if err := json.Unmarshal(envelope.Payload, &payload); err != nil {
			return nil, err
		}
		if payload.PredicateType != "https://sop-operator.io/evidence/export/v1" {
			payload.Predicate.Digest = fmt.Sprintf("%x", sha256.Sum256(envelope.Payload))
			statements = append(statements, payload.Predicate)
		}
	}
	return statements, nil
}

var archiveProperties = []Property{
	{"every ended run is in the archive once, as it ended", ArchivedOnce, func(r *Record) {
		r.Archived = r.Archived[min(len(r.Archived), 1):]
	}},
	{"the archive's chain is unbroken", chainHeld, func(r *Record) {
		r.Archived = append(r.Archived, Statement{})
	}},
}

// ArchivedOnce says which runs have ended and are not in the archive exactly once, and what else is in it.
func ArchivedOnce(r Record) (err error) {
	phases := map[string][]string{}
	for _, statement := range r.Archived {
		uid := statement.Run.Metadata.UID
		phases[uid] = append(phases[uid], statement.Run.Status.Phase)
	}
	for name, run := range r.Final() {
		if !run.Ended() {
			continue
		}
		if archived := phases[run.Metadata.UID]; !slices.Equal(archived, []string{run.Status.Phase}) {
			err = also(err, "%s ended as %s, and the archive has it as %v", name, run.Status.Phase, archived)
		}
		delete(phases, run.Metadata.UID)
	}
	for uid := range phases {
		err = also(err, "the archive has %s, which is no run that has ended", uid)
	}
	return err
}

func chainHeld(r Record) error {
	previous := ""
	for i, statement := range r.Archived {
		if statement.Chain.Sequence != i+1 || statement.Chain.Previous != previous {
			return fmt.Errorf("the chain breaks at statement %d", i+1)
		}
		previous = statement.Digest
	}
	return nil
}
