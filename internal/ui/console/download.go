package console

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/sop-operator/sop-operator/internal/kube/userclient"
	"github.com/sop-operator/sop-operator/internal/run/record"
	"github.com/sop-operator/sop-operator/internal/source/httpapi"
	"github.com/sop-operator/sop-operator/internal/value/untrusted"
)

// attachment is a file for the browser to save.
type attachment struct {
	name, mediaType string
	content         io.ReadCloser
}

// serveDownload streams the file that open returns.
func serveDownload(open func(*http.Request) (attachment, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := open(r)
		if err != nil {
			httpapi.Answer(w, 0, "", httpapi.Failf(downloadStatus(err), "%s", untrusted.Text(Explain(err))))
			return
		}
		defer file.content.Close()
		disposition := mime.FormatMediaType("attachment", map[string]string{"filename": file.name})
		w.Header().Set("Content-Disposition", disposition)
		w.Header().Set("Content-Type", file.mediaType)
		if _, err := io.Copy(w, file.content); err != nil {
			// A broken connection keeps the browser from saving a part of the file as the whole.
			panic(http.ErrAbortHandler)
		}
	}
}

func downloadStatus(err error) int {
	switch {
	case errors.Is(err, errNoStatement) || errors.Is(err, userclient.ErrNoArchive) || apierrors.IsNotFound(err):
		return http.StatusNotFound
	case apierrors.IsForbidden(err):
		return http.StatusForbidden
	default:
		return http.StatusBadGateway
	}
}

var errNoStatement = errors.New("this run has no evidence of its own")

// evidence opens the signed statement about a run, as kubectl sop evidence prints it.
func (s *scope) evidence(r *http.Request) (attachment, error) {
	name := r.PathValue("name")
	// The export of a run that has no statement would be valid and empty.
	found, err := s.Cluster.Record(r.Context(), name)
	switch {
	case err != nil:
		return attachment{}, err
	case found.Run.Spec.IsItem():
		return attachment{}, fmt.Errorf("%w, because it is an item of %s", errNoStatement, found.Run.Spec.Parent.Run)
	case !found.Archived && !found.Run.Status.Phase.Finished():
		return attachment{}, fmt.Errorf("%w yet, because it has not ended", errNoStatement)
	}
	content, err := s.Cluster.Evidence(r.Context(), false, record.Filter{Run: name})
	return attachment{name: name + ".evidence.jsonl", mediaType: "application/jsonl", content: content}, err
}

// evidenceKeys opens the public keys that the archive has signed with.
func (s *scope) evidenceKeys(r *http.Request) (attachment, error) {
	content, err := s.Cluster.EvidenceKeys(r.Context())
	return attachment{name: "evidence-keys.pem", mediaType: "application/x-pem-file", content: content}, err
}
