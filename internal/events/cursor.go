package events

import (
	"bytes"
	"math"
	"strconv"
)

// cursor is a place in JSON text. It reads only what [parser.flat] takes.
type cursor struct {
	text []byte
	at   int
}

// peek passes blanks and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if next := c.text[c.at]; next != ' ' {
			return next
		}
	}
	return 0
}

// take passes a mark, if it comes next.
func (c *cursor) take(mark byte) bool {
	if c.peek() != mark {
		return false
	}
	c.at++
	return true
}

// follows passes a mark, if it comes next with no blank before it.
func (c *cursor) follows(mark byte) bool {
	if c.at == len(c.text) || c.text[c.at] != mark {
		return false
	}
	c.at++
	return true
}

func (c *cursor) word(word string) bool {
	if !bytes.HasPrefix(c.text[c.at:], []byte(word)) {
		return false
	}
	c.at += len(word)
	return true
}

// name reads a member's name and its colon, or returns nil.
func (c *cursor) name() []byte {
	name, ok := c.str()
	if ok && c.take(':') {
		return name
	}
	return nil
}

var needsNoEscape = func() (table [256]bool) {
	for b := ' '; b <= '~'; b++ {
		table[b] = b != '"' && b != '\\'
	}
	return table
}()

// str reads a string of ASCII without escapes.
func (c *cursor) str() (text []byte, ok bool) {
	if !c.take('"') {
		return nil, false
	}
	rest := c.text[c.at:]
	for i, b := range rest {
		if !needsNoEscape[b] {
			c.at += i + 1
			return rest[:i], b == '"'
		}
	}
	return nil, false
}

// decimal reads a number. It leaves to its caller whatever follows the digits, such as an exponent.
func (c *cursor) decimal() (n float64, ok bool) {
	start := c.at
	c.follows('-')
	first := c.at
	digits := c.digits(0)
	whole := c.at - first
	fraction := 0
	if c.follows('.') {
		digits = c.digits(digits)
		fraction = c.at - first - whole - 1
		if fraction == 0 {
			return 0, false
		}
	}
	if whole == 0 || whole > 1 && c.text[first] == '0' {
		return 0, false
	}
	// Up to 15 digits both operands are exact, so the one division rounds as ParseFloat does.
	if whole+fraction > 15 || first > start {
		n, err := strconv.ParseFloat(string(c.text[start:c.at]), 64)
		return n, err == nil
	}
	return float64(digits) / math.Pow10(fraction), true
}

// digits appends a run of digits to a number.
func (c *cursor) digits(n int64) int64 {
	text, at := c.text, c.at
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		n = 10*n + int64(text[at]-'0')
	}
	c.at = at
	return n
}
