package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestOutputBecomesText(t *testing.T) {
	for _, c := range []struct{ encoding, output, want string }{
		{"", "处理 \uFFFD ok", "处理 \uFFFD ok"},
		{"UTF-8", "\xb4\xa6 3\x00\xe5\xa4", `\xb4\xa6 3\x00\xe5\xa4`},
		{"gbk", "\xb4\xa6\xc0\xed\xcd\xea\xb3\xc9 3 \xcc\xf5", "处理完成 3 条"},
		{"gb2312", "\xff\xcc\xf5\xcc\n\xcc", `\xff条\xcc` + "\n" + `\xcc`},
		{"gb18030", "\x94\x39\xfc\x36!", "😀!"},
		{"shift_jis", "\x95\x5c\xb1", "表ｱ"},
		{"latin1", "caf\xe9", "café"},
	} {
		for _, chunkSize := range []int{1, 3, 100} {
			decoder, err := decoderFor(c.encoding)
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			text := textWriter{out: &got, decoder: decoder}
			for chunk := range slices.Chunk([]byte(c.output), chunkSize) {
				_, _ = text.Write(chunk)
			}
			text.flush()
			if got.String() != c.want {
				t.Errorf("%s in chunks of %d: got %q, want %q", c.encoding, chunkSize, got.String(), c.want)
			}
		}
	}
}

func TestABadEncodingOrGraceIsRefused(t *testing.T) {
	for want, command := range map[string]Command{
		`encoding: "klingon" is unknown`: {Encoding: "klingon"},
		`"utf-16" is not supported`:      {Encoding: "utf-16"},
		"kill_grace: must be from":       {KillGrace: 30},
	} {
		command.Argv = []string{"true"}
		if _, err := Commands(map[string]Command{"a": command}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
