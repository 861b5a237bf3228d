package builtin

import (
	"slices"
	"testing"
)

func TestAProgressMeterIsLoggedNowAndThenAndAtItsEnd(t *testing.T) {
	var got []string
	log := lineLog{log: func(line string) { got = append(got, line) }}
	_, _ = log.Write([]byte("\r1%\r2%\r3%"))
	log.redrawnSince = log.redrawnSince.Add(-redrawInterval)
	_, _ = log.Write([]byte("\r4%\r100%\r    \r\n\x1b[0m\n"))
	if want := []string{"3%", "100%", "\x1b[0m"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
