package knowledge_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

// Otherwise verify would find a difference in a value that it has worked out again.
func TestANumberIsReadBackToItsLastDigit(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		written := knowledge.Number(chance.NormFloat64() * math.Pow10(chance.IntN(40)-20))
		text, err := written.MarshalJSON()
		require.NoError(t, err)
		var read knowledge.Value
		require.NoError(t, read.UnmarshalJSON(text))
		require.Equal(t, written, read, string(text))
	}
}
