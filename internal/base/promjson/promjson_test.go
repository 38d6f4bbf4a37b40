package promjson_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/promjson"
)

const (
	series = `{"metric":{"job":"a"},"values":[[1772442000.5,"25"],[1772445600,"NaN"],[1772449200,"+Inf"]]}`
	data   = `{"resultType":"matrix","result":[` + series + `]}`
	answer = `{"status":"success","data":` + data + `}`
	want   = `{job="a"} [{1772442000.5 25} {1772445600 NaN} {1772449200 +Inf}];`
)

func read(text io.Reader) (string, promjson.Summary, error) {
	var got strings.Builder
	summary, err := promjson.Read(text, func(s promjson.Series) error {
		fmt.Fprintf(&got, "%v %v;", s.Labels, s.Points)
		return nil
	})
	return got.String(), summary, err
}

func TestEachWayOfSavingAnswersIsRead(t *testing.T) {
	for text, want := range map[string]string{
		`{"data":{"result":[{"values":[[1772442000,"1"]],"metric":{}}]}}`: "{} [{1772442000 1}];",
		answer: want, data: want, series: want, "[" + series + "]": want,
		answer + "\r\n" + answer + answer + "\n":                                                         want + want + want,
		"[" + answer + ",\n" + answer + "]":                                                              want + want,
		`{"data": {"result": [` + series + `], "resultType": "matrix"}, "status": "success"}`:            want,
		`{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[7,"1e3"]}]}}`: "{} [{7 1000}];",
		`{"status":"success","data":{"resultType":"scalar","result":[7,"2"]}}`:                           "{} [{7 2}];",
		`{"status":"success","data":{"resultType":"matrix","result":[]}}`:                                "",
	} {
		assert.True(t, promjson.Starts([]byte(text)), text)
		got, _, err := read(iotest.OneByteReader(strings.NewReader(text)))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestOtherJSONIsNotTakenForAnAnswer(t *testing.T) {
	for _, text := range []string{
		`{"type":"a","data":{"result":[]}}`, `{"status":"success","msg":"done"}`, `{"status":"error","error":"full"}`,
		`{"metric":"cpu","value":[1]}`, `{"data":{"value":1},"type":"a"}`, `{"tasks":[]}`, "time,a\n",
		`{"data":` + data + `,"type":"a","subject":"h","time":1772442000}`,
	} {
		assert.False(t, promjson.Starts([]byte(text)), text)
	}
}

func TestABadAnswerIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		answer + `{"status":"error","errorType":"bad_data","error":"no\u001b such"}`: `the query failed: "no\x1b such"`,
		`[{"metric":{},"histograms":[[1,{"count":"2"}]]}]`:                           "histograms",
		answer + answer[:100]: "answer 2, series 1: the text is cut short",
		answer + "<html>":     "answer 2",
		`[` + series + `,{"metric":{},"values":[[1,"high"]]}]`: `series 2: "high" is not a number`,
		`{"metric":{},"values":[[1772442000000,"1"]]}`:         "not a Unix time in seconds",
		`{"metric":{},"values":[1,2],"timestamps":[3,4]}`:      "a time and a number",
		`{"status":"success"}`:                                 `neither a "result"`,
		"":                                                     "cut short",
	} {
		_, _, err := read(strings.NewReader(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestWarningsAreKeptOnce(t *testing.T) {
	warned := `{"status":"success","data":` + data + `,"warnings":["store down"]}`
	_, summary, err := read(strings.NewReader(warned + warned))
	require.NoError(t, err)
	assert.Equal(t, promjson.Summary{ResultType: "matrix", Warnings: []string{"store down"}}, summary)
}

func FuzzRead(f *testing.F) {
	f.Add(answer + answer)
	f.Add(`{"result":[7,"2"],"warnings":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		whole, _, err := read(strings.NewReader(text))
		inBytes, _, errInBytes := read(iotest.OneByteReader(strings.NewReader(text)))
		require.Equal(t, err == nil, errInBytes == nil)
		if err == nil {
			require.Equal(t, whole, inBytes)
		}
	})
}

func TestABareNumberIsReadAsExactlyAsOneInQuotes(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := 100 * chance.Float64()
		text := fmt.Sprintf(`{"metric":{},"value":[7, %v ]}`, want)
		var got []promjson.Point
		_, err := promjson.Read(iotest.OneByteReader(strings.NewReader(text)), func(s promjson.Series) error {
			got = append(got, s.Points...)
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, []promjson.Point{{At: 7000, Value: want}}, got)
	}
}
