package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sop-operator/sop-operator/api/v1alpha1"
	"github.com/sop-operator/sop-operator/internal/spec/approval"
)

// consoleSuffix makes the console's user name of the manager's.
const consoleSuffix = "-console"

// forCaller makes the person whom the hosted console vouches for the user of a review, and then calls judge.
func forCaller[T any, Object interface {
	*T
	client.Object
}](w *Webhooks, judge func(context.Context, *review[T]) error) func(context.Context, *review[T]) error {
	return func(ctx context.Context, r *review[T]) error {
		claim, isClaimed := Object(r.object).GetAnnotations()[v1alpha1.AnnotationVouchedFor]
		isConsole := r.user.Username == w.Operator+consoleSuffix
		switch {
		case approval.IsConsoleUser(r.user.Username):
			return fmt.Errorf("the user name %s is of the kind that is kept for people whom the console vouches for", r.user.Username)
		case isClaimed && !isConsole:
			return fmt.Errorf("the annotation %s is the console's alone", v1alpha1.AnnotationVouchedFor)
		case !isConsole:
			return judge(ctx, r)
		}

		person, err := vouchedFor(claim)
		if err != nil {
			return err
		}
		r.via = r.user.Username
		r.user = person
		r.unset("/metadata/annotations/" + strings.ReplaceAll(v1alpha1.AnnotationVouchedFor, "/", "~1"))
		return judge(ctx, r)
	}
}

func vouchedFor(claim string) (authenticationv1.UserInfo, error) {
	var person authenticationv1.UserInfo
	if err := json.Unmarshal([]byte(claim), &person); err != nil {
		return person, errors.New("the console does nothing in its own name: it must say whom it speaks for")
	}
	isForeign := func(group string) bool { return !approval.IsConsoleGroup(group) }
	if !approval.IsConsoleUser(person.Username) || slices.ContainsFunc(person.Groups, isForeign) {
		return person, errors.New("the console speaks only for console: names and console-group: groups")
	}
	return authenticationv1.UserInfo{Username: person.Username, Groups: person.Groups}, nil
}
