package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrForbidden marks a list that the credentials give no right to read.
var ErrForbidden = errors.New("the credentials give no right to list them in all namespaces")

// Lister reads whole lists from an API server, and can do nothing else.
type Lister struct{ client *rest.RESTClient }

// NewLister finds the cluster as kubectl does: in a kubeconfig, or else as a pod of it. Either argument may be empty.
func NewLister(kubeconfig, contextName string) (*Lister, error) {
	silenceLibrary()
	config, err := readKubeconfig(kubeconfig, contextName)
	if clientcmd.IsEmptyConfig(err) && kubeconfig == "" && contextName == "" {
		config, err = rest.InClusterConfig()
	}
	if clientcmd.IsEmptyConfig(err) || errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("no kubeconfig names a cluster: " +
			"give --kubeconfig, and --context if the file has no current one")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.UserAgent = "mapek"
	config.QPS = callsPerSecond
	config.Burst = callsBurst
	config.WarningHandler = rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use the credentials: %w", err)
	}
	return &Lister{client}, nil
}

// List hands over the JSON of each page of a list, such as /api/v1/pods.
func (l *Lister) List(ctx context.Context, path string, each func(page []byte) error) error {
	for token := ""; ; {
		request := l.client.Get().AbsPath(path).Param("limit", strconv.Itoa(pageSize)).Timeout(callTimeout)
		if token != "" {
			request.Param("continue", token)
		}
		answer := request.Do(ctx)
		page, err := answer.Raw()
		if err != nil {
			return explainRefusal(err)
		}
		var list metav1.ListMeta
		if err := json.Unmarshal(page, &struct{ Metadata *metav1.ListMeta }{&list}); err != nil {
			return errors.New("the answer is not that of an API server")
		}
		if err := each(page); err != nil {
			return err
		}
		if list.Continue == "" {
			return nil
		}
		if list.Continue == token {
			return errors.New("the server gives the same page again")
		}
		token = list.Continue
	}
}

// explainRefusal leaves out the server's own words, in which a proxy could repeat a credential.
func explainRefusal(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return err
	case apierrors.IsForbidden(err):
		return ErrForbidden
	case apierrors.IsUnauthorized(err):
		return errors.New("the server does not accept the credentials")
	default:
		return fmt.Errorf("the server answered with status %d", refusal.Status().Code)
	}
}
