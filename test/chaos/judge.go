package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sop-operator/sop-operator/test/chaos/checker"
)

func judge(record checker.Record) (err error) {
	phases := map[string]int{}
	for _, run := range record.Final() {
		phases[run.Status.Phase]++
	}
	writes := len(record.History) + len(record.Items)
	fmt.Printf("\n%d triggers, %d writes, %d acts; the runs are %v\n",
		len(record.Accepted), writes, len(record.Acts), phases)
	fmt.Println(record.Repetitions())
	fmt.Println(record.Reuse())
	fmt.Printf("%d statements in the archive\n", len(record.Archived))
	for _, p := range checker.Properties {
		if failure := p.Check(record); failure != nil {
			err = errors.Join(err, fmt.Errorf("it is not so that %s: %w", p.Name, failure))
		} else if failure := testCheck(p, record); failure != nil {
			err = errors.Join(err, fmt.Errorf("the check that %s %w", p.Name, failure))
		} else {
			fmt.Println("ok ", p.Name)
		}
	}
	return err
}

// testCheck breaks a property in a copy of the record, since a check that cannot fail shows nothing.
func testCheck(p checker.Property, record checker.Record) (err error) {
	// The record of a test that was cut short may lack what is to be broken.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("had nothing to look at: %v", cause)
		}
	}()
	broken := record.Clone()
	p.Break(&broken)
	if p.Check(broken) == nil {
		return errors.New("passes a broken record")
	}
	return nil
}

// keep writes the rest of a record beside the files that have its writes, traces and statements.
func keep(record checker.Record, dir string) error {
	record.History, record.Items, record.Acts, record.Visits, record.Archived = nil, nil, nil, nil, nil
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "record.json"), text, 0o600)
}
