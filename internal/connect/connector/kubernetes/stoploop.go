package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	// killMargin is how long a pod may outlast its grace period. After that its node is taken to be down.
	killMargin = 15 * time.Second
	// stopTimeout bounds the wait for the loop's pods, and stopPause lies between two looks at them.
	stopTimeout = 2 * time.Minute
	stopPause   = 500 * time.Millisecond
)

// Installation is a loop that runs in a cluster's own pods.
type Installation struct {
	Namespace string
	// Workloads are each statefulset/NAME or deployment/NAME. They need not exist.
	Workloads []string
	// Pods is a label selector for the pods of those workloads.
	Pods string
}

// Check returns what is wrong with its names.
func (i Installation) Check() error {
	for _, workload := range i.Workloads {
		kind, name, _ := strings.Cut(workload, "/")
		if kind != "statefulset" && kind != "deployment" || name == "" {
			return fmt.Errorf("%.200q is neither statefulset/NAME nor deployment/NAME", workload)
		}
	}
	if _, err := labels.Parse(i.Pods); err != nil {
		return fmt.Errorf("%.200q is not a label selector: %w", i.Pods, err)
	}
	return nil
}

// Stop deletes the workloads, and returns once their pods have ended. Their volumes stay.
//
// Scaling them to zero would take their number of replicas away from Helm, whose next upgrade would then conflict.
func (i Installation) Stop(ctx context.Context, logger zerolog.Logger) error {
	a, _, err := connect(Settings{}, logger)
	if err != nil {
		return err
	}
	for _, workload := range i.Workloads {
		kind, name, _ := strings.Cut(workload, "/")
		request := a.core.Delete().AbsPath("/apis/apps/v1").Namespace(i.Namespace).Resource(kind + "s").Name(name)
		err := request.Timeout(callTimeout).Do(ctx).Error()
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot delete %s: %w", workload, err)
		}
	}
	return i.awaitPods(ctx, a)
}

func (i Installation) awaitPods(ctx context.Context, a *api) error {
	deadline := time.Now().Add(stopTimeout)
	for {
		var pods corev1.PodList
		options := metav1.ListOptions{LabelSelector: i.Pods}
		request := a.core.Get().Namespace(i.Namespace).Resource("pods").VersionedParams(&options, parameters)
		if err := request.Timeout(callTimeout).Do(ctx).Into(&pods); err != nil {
			return fmt.Errorf("cannot list the loop's pods: %w", err)
		}
		running := slices.IndexFunc(pods.Items, mayStillRun)
		if running < 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the pod %s has not ended within %v", pods.Items[running].Name, stopTimeout)
		}
		if err := sleep.For(ctx, stopPause); err != nil {
			return err
		}
	}
}

// mayStillRun does not pick a pod that is stuck on a dead node. The time of a deletion is the end of its grace period.
func mayStillRun(p corev1.Pod) bool {
	overdue := p.DeletionTimestamp != nil && time.Since(p.DeletionTimestamp.Time) > killMargin
	return !hasEnded(&p) && !overdue
}
