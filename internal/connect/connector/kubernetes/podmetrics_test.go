package kubernetes

import (
	"bytes"
	"encoding/json"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

func someMetrics(kind string) *metricsv1.PodMetricsList {
	list := &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: kind}}
	for _, cpu := range []string{"250m", "2"} {
		usage := corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("3Mi")}
		list.Items = append(list.Items, metricsv1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-" + cpu, Labels: map[string]string{"a": "b"}},
			Containers: []metricsv1.ContainerMetrics{{Name: "main", Usage: usage}, {Name: "proxy", Usage: usage}},
		})
	}
	return list
}

func encodings(tb testing.TB, list *metricsv1.PodMetricsList) [][]byte {
	inJSON, err := json.Marshal(list)
	require.NoError(tb, err)
	inProtobuf, err := runtime.Encode(protobuf.NewSerializer(nil, nil), list)
	require.NoError(tb, err)
	return [][]byte{inJSON, inProtobuf}
}

func TestPodMetricsAreReadInBothEncodings(t *testing.T) {
	want := map[string]consumption{"shop/web-250m": {500, 6 << 20}, "shop/web-2": {4000, 6 << 20}}
	for _, text := range encodings(t, someMetrics(podMetricsList)) {
		pods, err := readPodMetrics(iotest.OneByteReader(bytes.NewReader(text)))
		require.NoError(t, err)
		assert.Equal(t, want, pods)
		for length := range text {
			pods, err := readPodMetrics(bytes.NewReader(text[:length]))
			if err == nil {
				require.Equal(t, want, pods, "an answer that is cut after %d bytes passes for a whole one", length)
			}
		}
	}
	for _, text := range encodings(t, &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{Kind: podMetricsList}}) {
		pods, err := readPodMetrics(bytes.NewReader(text))
		require.NoError(t, err)
		assert.Empty(t, pods)
	}
	for _, text := range encodings(t, someMetrics("Status")) {
		_, err := readPodMetrics(bytes.NewReader(text))
		assert.ErrorIs(t, err, errNoPodMetrics)
	}
}

func FuzzPodMetrics(f *testing.F) {
	for _, text := range encodings(f, someMetrics(podMetricsList)) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		pods, _ := readPodMetrics(bytes.NewReader(text))
		require.LessOrEqual(t, len(pods), len(text)/2, "each pod takes at least two bytes")
	})
}
