package statefile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyASoundFileOfAKnownFormatIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hosts.json")
	var hosts []string
	require.ErrorIs(t, Read(path, &hosts), fs.ErrNotExist)
	require.NoError(t, Write(path, []string{"h1"}))
	require.NoError(t, Read(path, &hosts))
	assert.Equal(t, []string{"h1"}, hosts)

	for text, why := range map[string]string{"": "is damaged", `{"format":1}`: "is damaged", `{"format":2,"content":[]}`: "has format 2"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.ErrorContains(t, Read(path, &hosts), why)
	}
}
