package console

import (
	"context"
	"encoding/json"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/limits"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// submissionLength has room for a draft's field twice: as it was, and as it was edited.
const submissionLength = 4 * limits.File

// submission has the values of a form, by name.
type submission map[string]string

// reason returns what the user gave as the reason, for the record.
func (s submission) reason() string { return strings.TrimSpace(s["reason"]) }

// outcome is what the page does after an action: says something, goes somewhere, or shows a result below the form.
type outcome struct {
	Message  string        `json:"message,omitempty"`
	Location string        `json:"location,omitempty"`
	Result   template.HTML `json:"result,omitempty"`
	// Warning says that nothing was done, and what the user should confirm first.
	Warning string `json:"warning,omitempty"`
}

// action answers a form. The name is that of the object that the form is about.
type action func(ctx context.Context, name string, values submission) (*outcome, error)

// perform answers 200 with an outcome, 422 with a refusal, and 504 if the outcome is unknown.
func perform(do action) http.HandlerFunc {
	return httpapi.Handle(func(r *http.Request) (int, *outcome, error) {
		body, err := httpapi.Body(r, submissionLength)
		if err != nil {
			return 0, nil, err
		}
		var values submission
		if err := json.Unmarshal(body, &values); err != nil {
			return 0, nil, httpapi.Failf(http.StatusUnprocessableEntity, "%v", err)
		}
		result, err := do(r.Context(), r.PathValue("name"), values)
		if err == nil {
			return http.StatusOK, result, nil
		}

		message := untrusted.Text(Explain(err))
		if errors.Is(err, errBrokenJSON) {
			return http.StatusOK, &outcome{Warning: message}, nil
		}
		if _, isUnknown := errors.AsType[unknownOutcome](err); isUnknown {
			return 0, nil, httpapi.Failf(http.StatusGatewayTimeout, "%s", message)
		}
		return 0, nil, httpapi.Failf(http.StatusUnprocessableEntity, "%s", message)
	})
}
