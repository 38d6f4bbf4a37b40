package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/rs/zerolog"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	// callTimeout bounds any request but a watch.
	callTimeout                = 30 * time.Second
	callsPerSecond, callsBurst = 50, 100
)

// scheme holds only the groups in use: the whole clientset would add minutes to a build.
var (
	scheme     = newScheme()
	parameters = runtime.NewParameterCodec(scheme)
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, policyv1.AddToScheme, authorizationv1.AddToScheme, metricsv1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(s))
	return s
}

// silenceLibrary keeps client-go from writing to stderr. Its errors reach the log as ours.
var silenceLibrary = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// api is a client for each group, all over one connection.
type api struct {
	core, policy, authorization, metrics *rest.RESTClient
	// events is core again, with a rate limit of its own, so that Events never delay an action.
	events *rest.RESTClient
}

// connect also returns the name of the pod that this program would be, if it is one.
func connect(settings Settings, logger zerolog.Logger) (a *api, self string, err error) {
	silenceLibrary()
	base, self, err := credentials(settings)
	if err != nil {
		return nil, "", err
	}
	base.UserAgent, base.QPS, base.Burst, base.WarningHandler = "mapek", callsPerSecond, callsBurst, warnings{logger}
	base.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	base.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	shared, err := rest.HTTPClientFor(base)
	if err != nil {
		return nil, "", fmt.Errorf("cannot use the credentials: %w", err)
	}
	client := func(path string, version schema.GroupVersion) *rest.RESTClient {
		group := rest.CopyConfig(base)
		group.APIPath, group.GroupVersion = path, &version
		client, failure := rest.RESTClientForConfigAndClient(group, shared)
		err = cmp.Or(err, failure)
		return client
	}
	a = &api{
		core: client("/api", corev1.SchemeGroupVersion), policy: client("/apis", policyv1.SchemeGroupVersion),
		authorization: client("/apis", authorizationv1.SchemeGroupVersion), metrics: client("/apis", metricsv1.SchemeGroupVersion),
		events: client("/api", corev1.SchemeGroupVersion),
	}
	return a, self, err
}

func credentials(settings Settings) (base *rest.Config, self string, err error) {
	if settings.Kubeconfig == "" && settings.Context == "" {
		base, err = rest.InClusterConfig()
		if !errors.Is(err, rest.ErrNotInCluster) {
			hostname, _ := os.Hostname()
			return base, cmp.Or(os.Getenv("POD_NAME"), hostname), err
		}
	}
	base, err = readKubeconfig(settings.Kubeconfig, settings.Context)
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, "", errors.New("this is not a pod, and no kubeconfig names a cluster: set kubeconfig, and context if the file has no current one")
	case err != nil:
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %w", err)
	default:
		return base, "", nil
	}
}

// readKubeconfig finds the file and its context as kubectl does, unless they are given.
func readKubeconfig(path, context string) (*rest.Config, error) {
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath = path
	files.MigrationRules = nil
	loaded, err := files.Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*loaded, context, &clientcmd.ConfigOverrides{}, files).ClientConfig()
}

type warnings struct{ logger zerolog.Logger }

func (w warnings) HandleWarningHeader(_ int, _, text string) {
	w.logger.Debug().Str("warning", text).Msg("the API server warns")
}
