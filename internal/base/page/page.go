// Package page is the shape of every paged list.
package page

// Of is one page of a list. Next is the opaque cursor of the following page, empty on the last.
type Of[T any] struct {
	Items []T
	Next  string
}
