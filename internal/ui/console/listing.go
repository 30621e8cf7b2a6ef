package console

import (
	"net/url"
	"strconv"
	"strings"
)

const pageLength = 50

// listing is one page of a list.
type listing[T any] struct {
	Items              []T
	First, Last, Total int
	// Before and After are the addresses of the pages beside it, if there are any.
	Before, After string
}

// paginate takes the page's number from the parameter key of an address.
func paginate[T any](items []T, at *url.URL, key string) listing[T] {
	number, _ := strconv.Atoi(at.Query().Get(key))
	number = max(min(number, (len(items)+pageLength-1)/pageLength), 1)
	first, last := (number-1)*pageLength, min(number*pageLength, len(items))
	l := listing[T]{Items: items[first:last], First: first + 1, Last: last, Total: len(items)}
	if first > 0 {
		l.Before = linkWith(at, key, strconv.Itoa(number-1))
	}
	if last < len(items) {
		l.After = linkWith(at, key, strconv.Itoa(number+1))
	}
	return l
}

// linkWith returns the address of a view with one parameter changed. Any change but that of the page leads to the first.
func linkWith(at *url.URL, key, value string) string {
	query := at.Query()
	query.Del("page")
	query.Del("before")
	query.Set(key, value)
	return "#" + strings.TrimPrefix(at.EscapedPath(), "/views") + "?" + query.Encode()
}
