package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// decoderFor gives the decoder of a command's declared encoding, which is nil for UTF-8.
func decoderFor(name string) (*encoding.Decoder, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("%q is unknown: use a name such as gbk, big5, shift_jis, euc-kr or windows-1252", name)
	}
	canonical, _ := htmlindex.Name(found) // It came from the same index.
	switch {
	case canonical == "utf-8":
		return nil, nil
	case canonical == "replacement" || strings.HasPrefix(canonical, "utf-16") || strings.HasPrefix(canonical, "iso-2022"):
		return nil, fmt.Errorf("%q is not supported, since it does not keep ASCII as it is", name)
	}
	return found.NewDecoder(), nil
}

// textWriter passes a command's output on as UTF-8. A byte that is not text becomes an escape such
// as \xff. It decodes a character at a time, because a decoder does not say which bytes it gave up on.
type textWriter struct {
	out     io.Writer
	decoder *encoding.Decoder
	partial []byte // The start of a character whose end has not been read.
}

func (w *textWriter) Write(output []byte) (int, error) {
	_, err := w.out.Write(w.decode(append(w.partial, output...), false))
	return len(output), err
}

// flush passes on the start of a character that never ended.
func (w *textWriter) flush() { _, _ = w.out.Write(w.decode(w.partial, true)) }

func (w *textWriter) decode(output []byte, atEnd bool) []byte {
	text := make([]byte, 0, len(output))
	for len(output) > 0 {
		character, size, whole := w.next(output)
		if !whole && !atEnd {
			break
		}
		if size == 0 {
			character, size = fmt.Appendf(nil, `\x%02x`, output[0]), 1
		}
		text, output = append(text, character...), output[size:]
	}
	w.partial = bytes.Clone(output)
	return text
}

// next reads the first character. The size is 0 if there is none, and whole is false if more bytes might make one.
func (w *textWriter) next(output []byte) (character []byte, size int, whole bool) {
	switch {
	case output[0] == 0:
		return nil, 0, true
	case output[0] < utf8.RuneSelf:
		return output[:1], 1, true
	case w.decoder == nil:
		_, size = utf8.DecodeRune(output)
		if size == 1 {
			return nil, 0, utf8.FullRune(output)
		}
		return output[:size], size, true
	}
	decoded := make([]byte, 4*utf8.UTFMax)
	for size = 1; size <= len(output); size++ {
		length, read, err := w.decoder.Transform(decoded, output[:size], false)
		if read == 0 && errors.Is(err, transform.ErrShortSrc) {
			continue
		}
		if err != nil || bytes.ContainsRune(decoded[:length], utf8.RuneError) {
			return nil, 0, true
		}
		return decoded[:length], size, true
	}
	return nil, 0, false
}
