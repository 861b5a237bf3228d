package cli

import "testing"

func TestAQuietNodeCollectsMoreOftenAndABusyOneLess(t *testing.T) {
	const mb = 1 << 20
	for name, c := range map[string]struct {
		allocated, live uint64
		want            int
	}{
		"idle":                        {7 * mb, 10 * mb, 50},
		"busy":                        {40 * mb, 10 * mb, 400},
		"flat out":                    {900 * mb, 16 * mb, 800},
		"busy with a large heap":      {900 * mb, 200 * mb, 100},
		"before the first collection": {20 * mb, 0, 500},
	} {
		if got := collectorPercent(c.allocated, c.live); got != c.want {
			t.Errorf("%s: GOGC is %d, want %d", name, got, c.want)
		}
	}
}
