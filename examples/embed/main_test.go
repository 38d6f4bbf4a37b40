package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePoolGrowsUntilItCatchesUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out strings.Builder
	require.NoError(t, run(ctx, &out))
	require.NoError(t, ctx.Err(), "it must end by itself")
	assert.Contains(t, out.String(), "symptom backlog firing\n")
	assert.Contains(t, out.String(), "action resize started\n")
	assert.Contains(t, out.String(), "workers: 6\n")
}
