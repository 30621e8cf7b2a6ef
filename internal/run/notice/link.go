package notice

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
)

// LinkLabel is what the link of a notice shows.
const LinkLabel = "Open in the console"

// Links makes the addresses of pages in the hosted console. The zero value has no console, and its links are empty.
type Links struct {
	origin string
}

// NewLinks takes the console's origin, or nothing if there is no console.
func NewLinks(origin string) (Links, error) {
	if origin == "" {
		return Links{}, nil
	}
	origin = strings.TrimSuffix(origin, "/")
	if !isOrigin(origin) {
		return Links{}, errors.New("it must be an origin such as https://sop.example.com, with no user, path or query")
	}
	return Links{origin: origin}, nil
}

func isOrigin(text string) bool {
	address, err := url.Parse(text)
	if err != nil || text != address.Scheme+"://"+address.Host {
		return false
	}
	isWeb := address.Scheme == "https" || address.Scheme == "http"
	return isWeb && isHost(address.Hostname()) && isPortOrEmpty(address.Port())
}

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || len(validation.IsDNS1123Subdomain(strings.ToLower(host))) == 0
}

func isPortOrEmpty(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil || port == ""
}

// Gate returns the link to the page on which an approval is answered.
func (l Links) Gate(a *v1alpha1.SOPApproval) string { return l.page(a.Namespace, "approvals", a.Name) }

// Run returns the link to the page of a run.
func (l Links) Run(run *v1alpha1.SOPRun) string { return l.page(run.Namespace, "runs", run.Name) }

// page escapes nothing, because the names of Kubernetes objects are safe in a path.
func (l Links) page(namespace, collection, name string) string {
	if l.origin == "" {
		return ""
	}
	return fmt.Sprintf("%s/namespaces/%s/%s/%s", l.origin, namespace, collection, name)
}
