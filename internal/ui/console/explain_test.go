package console

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sop-operator/sop-operator/test/must"
)

func TestTheClustersErrorsAreExplained(t *testing.T) {
	runs := schema.GroupResource{Group: "sop-operator.io", Resource: "sopruns"}
	forbidden := func(cause string) error { return apierrors.NewForbidden(runs, "job", errors.New(cause)) }
	for _, c := range []struct {
		err  error
		want string
	}{
		{
			forbidden(`User "eve" cannot patch resource "sopruns" in API group "sop-operator.io"`),
			"eve does not have the right to patch sopruns in this namespace",
		},
		{forbidden("exceeded quota: runs"), "exceeded quota: runs"},
		{
			fmt.Errorf("%w, and the archive is away", apierrors.NewNotFound(runs, "job")),
			"the run job was not found, and the archive is away",
		},
		{
			apierrors.NewInternalError(errors.New(`failed calling webhook "check.example.com": EOF`)),
			`Internal error occurred: failed calling webhook "check.example.com": EOF`,
		},
	} {
		must.Equal(t, Explain(c.err), c.want)
	}
}
