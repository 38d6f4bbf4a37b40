package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	pageSize   = 500
	groupIndex = "group"
	// watchLife bounds each watch, after which the next goes on from the same place. One that a proxy
	// holds open in silence can then hide changes for only so long.
	watchLife = 90 * time.Second
)

// mirror is an informer that keeps only a summary D of each object O, and knows when it is behind.
// Once its watch has broken it serves nothing until it has listed again.
type mirror[O metav1.Object, D any] struct {
	client           *rest.RESTClient
	resource, fields string
	summary          func(O) D
	store            cache.Indexer
	life             time.Duration

	mu      sync.Mutex
	current *session
}

// entry is a summary in the guise of an API object.
type entry[D any] struct {
	key     string
	summary D
}

func (*entry[D]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject need not copy, as a summary never changes.
func (e *entry[D]) DeepCopyObject() runtime.Object { return e }

// session is one list, and the watches that follow it without a gap.
type session struct {
	cancel   context.CancelFunc
	watching atomic.Bool
	ended    chan struct{}
	err      error
}

func (s *session) over() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// newMirror takes a function by which to group the summaries, or nil.
func newMirror[O metav1.Object, D any](client *rest.RESTClient, resource, fields string, summary func(O) D, group func(D) string) *mirror[O, D] {
	m := &mirror[O, D]{client: client, resource: resource, fields: fields, summary: summary, life: watchLife}
	indexers := cache.Indexers{}
	if group != nil {
		indexers[groupIndex] = func(e any) ([]string, error) { return []string{group(e.(*entry[D]).summary)}, nil }
	}
	key := func(object any) (string, error) {
		if e, ok := object.(*entry[D]); ok {
			return e.key, nil
		}
		return cache.MetaNamespaceKeyFunc(object)
	}
	m.store = cache.NewIndexer(key, indexers, cache.WithTransformer(func(object any) (any, error) { return m.entryOf(object), nil }))
	return m
}

func (m *mirror[O, D]) entryOf(object any) *entry[D] {
	if whole, ok := object.(O); ok {
		return &entry[D]{key: cache.MetaObjectToName(whole).String(), summary: m.summary(whole)}
	}
	return object.(*entry[D])
}

// catchUp returns once a watch is open. A list that outlasts the context goes on, for the next caller.
func (m *mirror[O, D]) catchUp(ctx context.Context) error {
	m.mu.Lock()
	if m.current == nil || m.current.over() {
		m.current = m.start()
	}
	s := m.current
	m.mu.Unlock()
	err := wait.PollUntilContextCancel(ctx, mirrorPause/10, true, func(context.Context) (bool, error) {
		if s.over() {
			return false, cmp.Or(errors.Unwrap(s.err), s.err, errors.New("the watch broke off"))
		}
		return s.watching.Load(), nil
	})
	if err != nil {
		return fmt.Errorf("cannot follow the %s: %w", m.resource, err)
	}
	return nil
}

func (m *mirror[O, D]) start() *session {
	ctx, cancel := context.WithCancel(context.Background())
	s := &session{cancel: cancel, ended: make(chan struct{})}
	source := pagedOnly{&cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) { return m.list(ctx) },
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			// The server is asked to end it first, as it then says how far it has got.
			options.Watch, options.FieldSelector, options.TimeoutSeconds = true, m.fields, new(int64(m.life.Seconds()*2/3))
			limited, release := context.WithTimeout(ctx, m.life)
			w, err := m.client.Get().Resource(m.resource).VersionedParams(&options, parameters).MaxRetries(0).Watch(limited)
			if err != nil {
				release()
				// With its type hidden, the reflector gives up where it would try again in silence.
				return nil, errors.New(err.Error())
			}
			s.watching.Store(true)
			return openWatch{w, s, release}, nil
		},
	}}
	go func() {
		defer close(s.ended)
		defer cancel()
		s.err = cache.NewReflector(source, *new(O), m.store, 0).ListAndWatchWithContext(ctx)
	}()
	return s
}

// list summarises each page before it asks for the next, so that whole objects never pile up.
func (m *mirror[O, D]) list(ctx context.Context) (runtime.Object, error) {
	all, options := &internalversion.List{}, metav1.ListOptions{FieldSelector: m.fields, Limit: pageSize}
	for {
		page, err := m.client.Get().Resource(m.resource).VersionedParams(&options, parameters).Timeout(callTimeout).Do(ctx).Get()
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		err = meta.EachListItemWithAlloc(page, func(object runtime.Object) error {
			all.Items = append(all.Items, m.entryOf(object))
			return nil
		})
		all.ResourceVersion, options.Continue = position.GetResourceVersion(), position.GetContinue()
		if err != nil || options.Continue == "" {
			return all, err
		}
	}
}

// pagedOnly declines streaming lists, which hang on servers whose store cannot report its progress.
type pagedOnly struct{ *cache.ListWatch }

func (pagedOnly) IsWatchListSemanticsUnSupported() bool { return true }

type openWatch struct {
	watch.Interface
	session *session
	release context.CancelFunc
}

func (w openWatch) Stop() {
	w.session.watching.Store(false)
	w.Interface.Stop()
	w.release()
}

func (m *mirror[O, D]) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil {
		m.current.cancel()
		<-m.current.ended
	}
}

// live reports whether a watch is open.
func (m *mirror[O, D]) live() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current != nil && m.current.watching.Load()
}

// get returns the zero summary for an object that is not there.
func (m *mirror[O, D]) get(key string) (summary D) {
	if e, ok, _ := m.store.GetByKey(key); ok {
		return e.(*entry[D]).summary
	}
	return summary
}

func (m *mirror[O, D]) all() []D { return summaries[D](m.store.List()) }

func (m *mirror[O, D]) group(name string) []D {
	entries, _ := m.store.ByIndex(groupIndex, name) // it fails only for want of the index
	return summaries[D](entries)
}

func summaries[D any](entries []any) []D {
	found := make([]D, len(entries))
	for i, e := range entries {
		found[i] = e.(*entry[D]).summary
	}
	return found
}
