package compat

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// schema describes a field of a CRD, or a value of the chart.
type schema = apiextensionsv1.JSONSchemaProps

// schemaBreaks returns each way in which today's schema refuses or drops something that the released one kept.
// New optional fields, new values of an enum and wider limits are none.
func schemaBreaks(path string, released, today *schema) []string {
	if today == nil {
		return []string{path + " is gone"}
	}
	if keepsAnyValue(today) && !released.Nullable && (today.Type == "" || today.Type == released.Type) {
		return lostStorage(path, released)
	}
	if today.Type != released.Type {
		return []string{fmt.Sprintf("%s was of type %q, and is of type %q", path, released.Type, today.Type)}
	}
	var breaks []string
	for _, check := range schemaChecks {
		for _, problem := range check(released, today) {
			breaks = append(breaks, path+" "+problem)
		}
	}
	todaysParts := parts(today)
	releasedParts := parts(released)
	for _, suffix := range slices.Sorted(maps.Keys(releasedParts)) {
		breaks = append(breaks, schemaBreaks(path+suffix, releasedParts[suffix], todaysParts[suffix])...)
	}
	return breaks
}

// keepsAnyValue reports whether a schema says nothing but a type, and keeps all that is below it.
func keepsAnyValue(s *schema) bool {
	bare := schema{Description: s.Description, Type: s.Type, XMapType: s.XMapType, XPreserveUnknownFields: new(true)}
	return reflect.DeepEqual(*s, bare)
}

// lostStorage returns what is lost with the schema of a part. All values are still accepted and kept,
// but defaults are no longer filled in, and lists are no longer merged by their keys.
func lostStorage(path string, released *schema) []string {
	var breaks []string
	for _, problem := range changedStorage(released, &schema{XPreserveUnknownFields: new(true)}) {
		breaks = append(breaks, path+" "+problem)
	}
	releasedParts := parts(released)
	for _, suffix := range slices.Sorted(maps.Keys(releasedParts)) {
		breaks = append(breaks, lostStorage(path+suffix, releasedParts[suffix])...)
	}
	return breaks
}

// parts returns the schemas of an object's fields, a list's items and a map's values, by what they add to a path.
func parts(s *schema) map[string]*schema {
	found := map[string]*schema{}
	for name, field := range s.Properties {
		found["."+name] = &field
	}
	if s.Items != nil && s.Items.Schema != nil {
		found["[]"] = s.Items.Schema
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		found[".*"] = s.AdditionalProperties.Schema
	}
	return found
}

var schemaChecks = []func(released, today *schema) []string{
	newlyRequired, lostEnumValues, narrowerLimits, newRules, changedStorage,
}

func newlyRequired(released, today *schema) []string {
	var problems []string
	for _, name := range today.Required {
		if !slices.Contains(released.Required, name) {
			problems = append(problems, "now requires "+name)
		}
	}
	return problems
}

func lostEnumValues(released, today *schema) []string {
	if len(today.Enum) == 0 {
		return nil
	}
	if len(released.Enum) == 0 {
		return []string{"is now an enum"}
	}
	var problems []string
	for _, value := range released.Enum {
		same := func(other apiextensionsv1.JSON) bool { return slices.Equal(other.Raw, value.Raw) }
		if !slices.ContainsFunc(today.Enum, same) {
			problems = append(problems, "has lost the value "+string(value.Raw))
		}
	}
	return problems
}

func narrowerLimits(released, today *schema) []string {
	return thoseThatHold("has a narrower ", map[string]bool{
		"maximum":       lowered(released.Maximum, today.Maximum),
		"maxLength":     lowered(released.MaxLength, today.MaxLength),
		"maxItems":      lowered(released.MaxItems, today.MaxItems),
		"maxProperties": lowered(released.MaxProperties, today.MaxProperties),
		"minimum":       raised(released.Minimum, today.Minimum),
		"minLength":     raised(released.MinLength, today.MinLength),
		"minItems":      raised(released.MinItems, today.MinItems),
		"minProperties": raised(released.MinProperties, today.MinProperties),
	})
}

func lowered[T cmp.Ordered](released, today *T) bool {
	return today != nil && (released == nil || *today < *released)
}

func raised[T cmp.Ordered](released, today *T) bool {
	return today != nil && (released == nil || *today > *released)
}

// newRules cannot tell whether another pattern or rule accepts all that the old one did, so it reports each.
func newRules(released, today *schema) []string {
	problems := thoseThatHold("has a new ", map[string]bool{
		"pattern":               today.Pattern != "" && today.Pattern != released.Pattern,
		"format":                today.Format != "" && today.Format != released.Format,
		"ban on null":           released.Nullable && !today.Nullable,
		"ban on repeated items": !released.UniqueItems && today.UniqueItems,
		"ban on other fields":   keepsOtherFields(released) && !keepsOtherFields(today),
	})
	for _, rule := range today.XValidations {
		same := func(other apiextensionsv1.ValidationRule) bool { return other.Rule == rule.Rule }
		if !slices.ContainsFunc(released.XValidations, same) {
			problems = append(problems, "has the new rule "+rule.Rule)
		}
	}
	return problems
}

func keepsOtherFields(s *schema) bool {
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Allows
	}
	return len(s.Properties) == 0 || isUnpruned(s)
}

func isUnpruned(s *schema) bool { return ptr.Deref(s.XPreserveUnknownFields, false) }

// changedStorage finds what makes the API server store the same request in another way.
func changedStorage(released, today *schema) []string {
	return thoseThatHold("has changed its ", map[string]bool{
		"default":   !reflect.DeepEqual(released.Default, today.Default),
		"list type": ptr.Deref(released.XListType, "atomic") != ptr.Deref(today.XListType, "atomic"),
		"list keys": !slices.Equal(released.XListMapKeys, today.XListMapKeys),
		"pruning":   isUnpruned(released) && !isUnpruned(today),
	})
}

// thoseThatHold returns the names of the conditions that hold, each after the prefix.
func thoseThatHold(prefix string, conditions map[string]bool) []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if conditions[name] {
			problems = append(problems, prefix+name)
		}
	}
	return problems
}
