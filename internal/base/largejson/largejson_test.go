package largejson_test

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/base/largejson"
)

type whole struct {
	List  []string       `json:"list,omitempty"`
	Map   map[string]int `json:"map,omitempty"`
	Small string         `json:"small,omitempty"`
}

func TestTheTextIsThatOfEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Make[whole]().Draw(t, "value")
		large := largejson.Members{}
		if len(value.List) > 0 {
			large["list"] = largejson.List(slices.Values(value.List))
		}
		if len(value.Map) > 0 {
			large["map"] = largejson.Map(value.Map)
		}
		got, err := largejson.Object(large, whole{Small: value.Small}).Bytes()
		require.NoError(t, err)
		want, err := json.Marshal(value)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	})
}

func TestAnErrorInAnyPartIsReturned(t *testing.T) {
	broken := errors.New("broken")
	for name, part := range map[string]largejson.Value{
		"an item":      largejson.List(slices.Values([]float64{math.NaN(), 1})),
		"a value":      largejson.Map(map[string]float64{"a": math.NaN(), "b": 1}),
		"a field":      largejson.Object(nil, struct{ A float64 }{math.NaN()}),
		"a writer":     largejson.From(func(io.Writer) error { return broken }),
		"a producer":   largejson.Text(func() ([]byte, error) { return nil, broken }),
		"invalid text": largejson.Text(func() ([]byte, error) { return []byte("{"), nil }),
	} {
		_, err := largejson.Object(largejson.Members{"part": part}, whole{Small: "fine"}).Bytes()
		assert.Error(t, err, name)
	}
}
