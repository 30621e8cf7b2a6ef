package v1alpha1

import (
	"encoding/json"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// The large parts of a run's status have no schema in the CRD, because the API server would walk it several
// times for each write. So whoever restores a run can store values there that do not fit their Go types.

// strictStatus is a status that is decoded in the usual way.
type strictStatus SOPRunStatus

// UnmarshalJSON leaves out each field that it cannot read, since a single such run would stop every list.
func (s *SOPRunStatus) UnmarshalJSON(data []byte) error {
	err := utiljson.Unmarshal(data, (*strictStatus)(s))
	if err == nil {
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	*s = SOPRunStatus{}
	for name, value := range fields {
		field, err := json.Marshal(map[string]json.RawMessage{name: value})
		if err != nil {
			return err
		}
		// A first try on a spare status keeps half of a value out of this one.
		if utiljson.Unmarshal(field, &strictStatus{}) != nil {
			continue
		}
		if err := utiljson.Unmarshal(field, (*strictStatus)(s)); err != nil {
			return err
		}
	}
	return nil
}
