package xxl

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// These are how much of a page's text is kept, from its start and at least from its end. An attempt's log keeps less.
	keptHead = 8 << 20
	keptTail = 4 << 20
	// largePage is the size past which a page must wait its turn to be read.
	largePage = 256 << 10
)

// readShortened reads JSON of any length in bounded memory, by leaving out the middle of a string that is too long.
// It also returns how many line ends went with that.
func (c *Client) readShortened(ctx context.Context, body io.Reader) (encoded []byte, linesLeftOut int, err error) {
	start, err := io.ReadAll(io.LimitReader(body, largePage))
	if err != nil || len(start) < largePage {
		return start, 0, err
	}
	select {
	case c.largePages <- struct{}{}:
		defer func() { <-c.largePages }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	return shorten(bufio.NewReader(io.MultiReader(bytes.NewReader(start), body)), keptHead, keptTail)
}

func shorten(source *bufio.Reader, head, tail int) (encoded []byte, linesLeftOut int, err error) {
	const restLimit = 64 << 10
	for len(encoded) < head+2*tail+restLimit {
		next, err := source.ReadByte()
		if errors.Is(err, io.EOF) {
			return encoded, linesLeftOut, nil
		}
		if err != nil {
			return nil, 0, err
		}
		encoded = append(encoded, next)
		if next != '"' {
			continue
		}
		text, leftOut, err := shortenString(source, head, tail)
		if err != nil {
			return nil, 0, err
		}
		encoded, linesLeftOut = append(append(encoded, text...), '"'), linesLeftOut+leftOut
	}
	return nil, 0, errors.New("it is too long")
}

// shortenString reads up to the closing quote. Of what follows the head it keeps the last two pieces.
func shortenString(source *bufio.Reader, head, tail int) (text []byte, linesLeftOut int, err error) {
	first, err := readPiece(source, nil, head)
	var older, newer piece
	isCut := false
	for ended := first.isLast; !ended && err == nil; ended = newer.isLast {
		linesLeftOut, isCut = linesLeftOut+older.lineEnds, isCut || len(older.text) > 0
		spare := older.text[:0]
		older = newer
		newer, err = readPiece(source, spare, tail)
	}
	text = first.text
	if isCut {
		text = fmt.Appendf(text, "<br>… [%d lines left out: the executor sent too much at once]<br>", linesLeftOut)
	}
	return append(append(text, older.text...), newer.text...), linesLeftOut, err
}

// piece is a stretch of a JSON string that splits no escape.
type piece struct {
	text     []byte
	lineEnds int
	isLast   bool
}

func readPiece(source *bufio.Reader, buffer []byte, size int) (piece, error) {
	p := piece{text: buffer}
	escaped, digitsLeft := false, 0
	for len(p.text) < size || escaped || digitsLeft > 0 {
		next, err := source.ReadByte()
		switch {
		case err != nil:
			return p, err
		case escaped && next == 'n':
			escaped = false
			p.lineEnds++
		case escaped && next == 'u':
			escaped, digitsLeft = false, 4
		case escaped:
			escaped = false
		case digitsLeft > 0:
			digitsLeft--
		case next == '\\':
			escaped = true
		case next == '"':
			p.isLast = true
			return p, nil
		}
		p.text = append(p.text, next)
	}
	return p, nil
}
