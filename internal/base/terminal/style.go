package terminal

import (
	"strconv"
	"strings"
)

// Colour is one of a terminal's eight. Bright ones, and those of larger palettes, become the nearest.
type Colour int

// The colours, in the order of their codes.
const (
	Default Colour = iota
	Black
	Red
	Green
	Yellow
	Blue
	Magenta
	Cyan
	White
)

// String gives the colour's name in lower case.
func (c Colour) String() string {
	return [...]string{"default", "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}[c]
}

// Style is how text is drawn. The zero value is plain.
type Style struct {
	Ink, Paper                     Colour
	Bold, Faint, Italic, Underline bool
}

// apply reads the parameters of a "select graphic rendition" code.
func (s *Style) apply(parameters string) {
	for rest := strings.Split(parameters, ";"); len(rest) > 0; {
		parts := strings.Split(rest[0], ":")
		rest = rest[1:]
		switch n := number(parts[0]); {
		case n != 38 && n != 48 && n != 58:
			s.set(n)
		case len(parts) > 1:
			s.paint(n, parts[1:])
		default:
			length := min(2, len(rest))
			if length > 0 && rest[0] == "2" {
				length = min(4, len(rest))
			}
			s.paint(n, rest[:length])
			rest = rest[length:]
		}
	}
}

// number is 0 for an empty parameter, and -1 for one that is not a number.
func number(parameter string) int {
	n, err := strconv.Atoi("0" + parameter)
	if err != nil {
		return -1
	}
	return n
}

func (s *Style) set(n int) {
	switch {
	case n == 0:
		*s = Style{}
	case n == 1:
		s.Bold = true
	case n == 2:
		s.Faint = true
	case n == 22:
		s.Bold, s.Faint = false, false
	case n == 3 || n == 23:
		s.Italic = n == 3
	case n == 4 || n == 24:
		s.Underline = n == 4
	case 30 <= n && n <= 37 || 90 <= n && n <= 97:
		s.Ink = Black + Colour(n%10)
	case 40 <= n && n <= 47 || 100 <= n && n <= 107:
		s.Paper = Black + Colour(n%10)
	case n == 39:
		s.Ink = Default
	case n == 49:
		s.Paper = Default
	}
}

// paint reads a colour as 5 and its place among 256, or as 2 and its red, green and blue.
func (s *Style) paint(target int, given []string) {
	colour := Default
	if n := len(given); n == 2 && given[0] == "5" {
		colour = indexed(number(given[1]))
	} else if n >= 4 && given[0] == "2" {
		colour = nearest(number(given[n-3]), number(given[n-2]), number(given[n-1]))
	}
	switch target {
	case 38:
		s.Ink = colour
	case 48:
		s.Paper = colour
	}
}

// indexed reads xterm's palette: 16 named colours, a cube of six levels a side, and 24 greys.
func indexed(n int) Colour {
	switch {
	case n < 0 || n > 255:
		return Default
	case n < 16:
		return Black + Colour(n%8)
	case n < 232:
		levels, place := [...]int{0, 95, 135, 175, 215, 255}, n-16
		return nearest(levels[place/36], levels[place/6%6], levels[place%6])
	}
	grey := 8 + (n-232)*10
	return nearest(grey, grey, grey)
}

// nearest goes by hue: a colour's place has a bit for each of red, green and blue.
func nearest(red, green, blue int) Colour {
	const leastSpread, leastWhite = 32, 160
	high, low := max(red, green, blue), min(red, green, blue)
	if high-low < leastSpread {
		if high < leastWhite {
			return Black
		}
		return White
	}
	colour := Black
	for bit, level := range []int{red, green, blue} {
		if level > (high+low)/2 {
			colour += 1 << bit
		}
	}
	return colour
}

// wrap puts the style's codes around a text.
func (s Style) wrap(text string) string {
	var codes []string
	for i, on := range []bool{s.Bold, s.Faint, s.Italic, s.Underline} {
		if on {
			codes = append(codes, strconv.Itoa(i+1))
		}
	}
	if s.Ink != Default {
		codes = append(codes, strconv.Itoa(30+int(s.Ink-Black)))
	}
	if s.Paper != Default {
		codes = append(codes, strconv.Itoa(40+int(s.Paper-Black)))
	}
	if len(codes) == 0 {
		return text
	}
	return "\x1b[" + strings.Join(codes, ";") + "m" + text + "\x1b[0m"
}
