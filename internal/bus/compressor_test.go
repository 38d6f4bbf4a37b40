package bus

import (
	"bytes"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/require"
)

func TestACompressorsBlockHoldsAllThatWasWritten(t *testing.T) {
	for _, size := range []int{0, 1, compressedAtOnce - 1, compressedAtOnce, 3*compressedAtOnce + 7} {
		text := bytes.Repeat([]byte("0123456789a"), size/11+1)[:size]
		for _, piece := range []int{4096, 2*compressedAtOnce + 1} {
			var c compressor
			for part := range slices.Chunk(text, piece) {
				_, err := c.Write(part)
				require.NoError(t, err)
			}
			block, err := c.finish()
			require.NoError(t, err)
			decoded, err := s2.Decode(nil, block)
			require.NoError(t, err)
			require.True(t, bytes.Equal(text, decoded), "%d bytes in pieces of %d", size, piece)
		}
	}
}
