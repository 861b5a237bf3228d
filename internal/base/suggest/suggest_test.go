package suggest

import "testing"

func TestClosest(t *testing.T) {
	known := []string{"url", "method", "headers", "id"}
	for typed, want := range map[string]string{
		"URL": "url", "ulr": "url", "header": "headers", "methd": "method",
		"timeout": "", "xy": "", "": "",
	} {
		if got, ok := Closest(typed, known); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v; want %q", typed, got, ok, want)
		}
	}
}
