package v1alpha1

import (
	"encoding/json"
	"testing"
)

func TestAStatusLosesOnlyTheFieldsThatCannotBeRead(t *testing.T) {
	for stored, want := range map[string]string{
		`{"phase":"Failed","definition":{"name":"a","steps":7}}`: `{"phase":"Failed"}`,
		`{"steps":[{"number":1e40}],"phase":"Failed"}`:           `{"phase":"Failed"}`,
		`{"steps":"none","gates":{},"commit":"abc"}`:             `{"commit":"abc"}`,
		`{"conditions":[{"lastTransitionTime":"soon"}]}`:         `{}`,
		`{"attempt":[],"steps":[{"number":1,"status":"a"}]}`:     `{"steps":[{"number":1,"status":"a"}]}`,
	} {
		var status SOPRunStatus
		if err := json.Unmarshal([]byte(stored), &status); err != nil {
			t.Fatalf("%s: %v", stored, err)
		}
		got, err := json.Marshal(status)
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s and %v, want %s", stored, got, err, want)
		}
	}
}
