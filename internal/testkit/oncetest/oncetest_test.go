package oncetest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckFindsEachKindOfFault(t *testing.T) {
	logged := Logged{Stories: map[string][]string{"a": wholeStory}, Actions: map[string]string{"a": "id"}, Outputs: 4}
	sentTwice := map[string][]string{"a": {"id", "id"}}
	require.NoError(t, logged.Check([]string{"a"}, sentTwice))

	require.ErrorContains(t, logged.Check([]string{"a", "b"}, sentTwice), "b: an accepted event is lost")
	require.ErrorContains(t, logged.Check(nil, nil), "a: its action was never sent")
	require.ErrorContains(t, logged.Check(nil, map[string][]string{"a": {"id", "other"}}), `sent as "other"`)
	require.ErrorContains(t, logged.Check(nil, map[string][]string{"a": {"id"}, "b": {"x"}}), `b: an action was sent`)
	logged.Stories["a"] = append([]string{"event"}, wholeStory...)
	require.ErrorContains(t, logged.Check(nil, sentTwice), "a: not decided exactly once")
}
