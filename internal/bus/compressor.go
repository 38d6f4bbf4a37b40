package bus

import "github.com/klauspost/compress/s2"

// compressedAtOnce is how much of a text a compressor holds.
const compressedAtOnce = 1 << 20

// compressor makes one S2 block of all that is written to it, without ever holding all of that.
type compressor struct {
	text   []byte
	blocks [][]byte
	// buffer has room for the worst case, which a block seldom needs.
	buffer []byte
}

// Write implements [io.Writer], and never fails.
func (c *compressor) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		taken := min(len(rest), compressedAtOnce-len(c.text))
		c.text = append(c.text, rest[:taken]...)
		rest = rest[taken:]
		if len(c.text) == compressedAtOnce {
			c.compress()
		}
	}
	return len(text), nil
}

func (c *compressor) compress() {
	c.buffer = s2.Encode(c.buffer[:cap(c.buffer)], c.text)
	c.blocks = append(c.blocks, append([]byte(nil), c.buffer...))
	c.text = c.text[:0]
}

// finish returns the block.
func (c *compressor) finish() ([]byte, error) {
	c.compress()
	return s2.ConcatBlocks(nil, c.blocks...)
}
