package slurmtext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHostlists(t *testing.T) {
	for list, want := range map[string]string{
		"":                     "",
		"login,n[8-10]":        "login n8 n9 n10",
		"n[008-010,7]-ib":      "n008-ib n009-ib n010-ib n7-ib",
		"r[1-2]n[01-02],spare": "r1n01 r1n02 r2n01 r2n02 spare",
	} {
		names, err := ExpandHosts(list)
		require.NoError(t, err)
		assert.Equal(t, want, strings.Join(names, " "))
	}
	for _, list := range []string{"n[1", "n1]", "n[]", "n[2-1]", "n[a]", "n[1-]", "n[[1]]", "n[0-4000000000]", "n[0-999][0-999]"} {
		_, err := ExpandHosts(list)
		require.Error(t, err, list)
	}
}

func TestGenericResources(t *testing.T) {
	assert.Equal(t, map[string]int{"gpu": 6, "gpu:a100": 4, "gpu:1g.5gb": 2, "bandwidth": 4 << 30},
		GenericOnNode("gpu:a100:4(S:0,2),gpu:1g.5gb:2(IDX:N/A),bandwidth:no_consume:4G"))
	assert.Equal(t, map[string]int{"gpu": 2}, GenericOnNode("gpu:(null):2(IDX:0-1)"))
	assert.Equal(t, map[string]int{"gpu": 1, "gpu:v100": 1}, GenericOfJob("cpu=4,gres/gpu:v100"))
}

func FuzzHostlist(f *testing.F) {
	f.Add("r[1-2]n[01-02,7],spare")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := ExpandHosts(list)
		if err != nil || strings.ContainsAny(list, "()") {
			return
		}
		require.LessOrEqual(t, len(names), MaxHosts)
		again, err := ExpandHosts(strings.Join(names[:min(len(names), 100)], ","))
		require.NoError(t, err)
		require.Equal(t, names[:min(len(names), 100)], again)
	})
}
