package templated

import (
	"strings"

	"github.com/belfry/belfry/scheduler/params"
)

// The marker is the first member of the stored JSON of params. No param can have its name. It is kept
// there so that it travels with every copy of them, into versions, the queue and history, and it
// speaks for the sealed params too.
const (
	markerName = "$templates"
	markerText = `{"` + markerName + `":true`
)

// IsMarked reports whether stored params are templates.
func IsMarked(stored string) bool { return strings.HasPrefix(stored, markerText) }

// Mark says of the JSON of params that they are templates.
func Mark(stored string) string {
	switch {
	case IsMarked(stored):
		return stored
	case stored == "{}":
		return markerText + "}"
	}
	return markerText + "," + stored[1:]
}

// Unmark takes the marker out of decoded params.
func Unmark(values params.Values) { delete(values, markerName) }

// Read gives as templates the values that were decoded from some stored params and their secrets.
func Read(handler, stored string, values params.Values) params.Values {
	if IsMarked(stored) {
		Unmark(values)
		return values
	}
	wasSealed := func(name string) bool { return !strings.Contains(stored, `"`+name+`":`) }
	return quote(handler, values, wasSealed)
}
