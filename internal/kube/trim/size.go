package trim

import (
	"reflect"
	"time"

	"github.com/sop-operator/sop-operator/internal/value/limits"
)

// largestWhole is the most memory that an object may take and stay whole. An ordinary run of ten steps takes less.
const largestWhole = int(32 * limits.KiB)

// isLarge reports whether the parts of an object together take more memory than largestWhole.
func isLarge(parts ...any) bool {
	size := 0
	for _, part := range parts {
		size += heapSize(reflect.ValueOf(part))
	}
	return size > largestWhole
}

// heapSize estimates the bytes that a value refers to. That costs much less than encoding the value.
func heapSize(value reflect.Value) (size int) {
	switch value.Kind() {
	case reflect.String:
		size = value.Len()
	case reflect.Pointer:
		// All times share their location.
		if !value.IsNil() && value.Type() != reflect.TypeFor[*time.Location]() {
			size = int(value.Type().Elem().Size()) + heapSize(value.Elem())
		}
	case reflect.Struct:
		for i := range value.NumField() {
			size += heapSize(value.Field(i))
		}
	case reflect.Map:
		for key, element := range value.Seq2() {
			size += int(element.Type().Size()) + heapSize(key) + heapSize(element)
		}
	case reflect.Slice:
		element := value.Type().Elem()
		size = value.Len() * int(element.Size())
		if element.Kind() == reflect.Uint8 {
			break
		}
		for i := range value.Len() {
			size += heapSize(value.Index(i))
		}
	default:
	}
	return size
}
