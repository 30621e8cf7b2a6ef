package compat

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/sop-operator/sop-operator/test/must"
)

func TestSchemaBreaks(t *testing.T) {
	const unpruned = `x-kubernetes-preserve-unknown-fields: true`
	for _, c := range []struct{ released, today, want string }{
		{`{properties: {a: {}}}`, `{properties: {a: {}, b: {required: [c]}}}`, ``},
		{`{required: [a], enum: [p], maxLength: 1, minimum: 1}`, `{enum: [p, q], maxLength: 2, minimum: 0}`, ``},
		{`{pattern: a, enum: [p], maxItems: 1}`, `{}`, ``},
		{`{properties: {a: {}, b: {}}}`, `{properties: {b: {}}}`, `x.a is gone`},
		{`{items: {type: a}}`, `{items: {type: b}}`, `x[] was of type "a", and is of type "b"`},
		{`{additionalProperties: {}}`, `{additionalProperties: {required: [a]}}`, `x.* now requires a`},
		{`{enum: [p, q]}`, `{enum: [q]}`, `x has lost the value "p"`},
		{`{}`, `{enum: [p]}`, `x is now an enum`},
		{`{maxLength: 2}`, `{maxLength: 1, minItems: 1}`, `x has a narrower maxLength; x has a narrower minItems`},
		{`{pattern: a}`, `{pattern: b}`, `x has a new pattern`},
		{`{}`, `{additionalProperties: false}`, `x has a new ban on other fields`},
		{`{}`, `{x-kubernetes-validations: [{rule: self > 0}]}`, `x has the new rule self > 0`},
		{`{default: 1}`, `{default: 2}`, `x has changed its default`},
		{`{}`, `{x-kubernetes-list-type: set}`, `x has changed its list type`},
		{`{x-kubernetes-preserve-unknown-fields: true}`, `{}`, `x has changed its pruning`},
		{`{type: array, items: {properties: {a: {maxLength: 1}}}}`, `{` + unpruned + `}`, ``},
		{`{type: object, properties: {a: {}}}`, `{type: object, ` + unpruned + `}`, ``},
		{`{type: array}`, `{type: object, ` + unpruned + `}`, `x was of type "array", and is of type "object"`},
		{`{properties: {a: {}}}`, `{required: [a], ` + unpruned + `}`, `x now requires a; x.a is gone`},
		{`{properties: {a: {default: 1}}}`, `{` + unpruned + `}`, `x.a has changed its default`},
		{`{items: {x-kubernetes-list-type: set}}`, `{` + unpruned + `}`, `x[] has changed its list type`},
	} {
		t.Run(c.released+" to "+c.today, func(t *testing.T) {
			var released, today schema
			must.Succeed(t, yaml.UnmarshalStrict([]byte(c.released), &released))
			must.Succeed(t, yaml.UnmarshalStrict([]byte(c.today), &today))
			must.Equal(t, strings.Join(schemaBreaks("x", &released, &today), "; "), c.want)
		})
	}
}
