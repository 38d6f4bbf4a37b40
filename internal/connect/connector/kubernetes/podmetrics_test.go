package kubernetes

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

func someMetrics(kind string) *metricsv1.PodMetricsList {
	list := &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: kind}}
	for _, cpu := range []string{"250m", "2"} {
		usage := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
		list.Items = append(list.Items, metricsv1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-" + cpu},
			Containers: []metricsv1.ContainerMetrics{{Name: "main", Usage: usage}},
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
	list := someMetrics(podMetricsList)
	for _, text := range encodings(t, list) {
		var read []metricsv1.PodMetrics
		require.NoError(t, eachPodMetrics(text, func(pod *metricsv1.PodMetrics) { read = append(read, *pod) }))
		assert.True(t, equality.Semantic.DeepEqual(list.Items, read), "%v", read)
		require.Error(t, eachPodMetrics(text[:len(text)-20], func(*metricsv1.PodMetrics) {}), "a list that is cut short")
	}
	for _, text := range encodings(t, someMetrics("Status")) {
		assert.ErrorIs(t, eachPodMetrics(text, func(*metricsv1.PodMetrics) {}), errNoPodMetrics)
	}
}

func FuzzPodMetrics(f *testing.F) {
	for _, text := range encodings(f, someMetrics(podMetricsList)) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		pods := 0
		_ = eachPodMetrics(text, func(*metricsv1.PodMetrics) { pods++ })
		require.LessOrEqual(t, pods, len(text)/2, "each pod takes at least two bytes")
	})
}
