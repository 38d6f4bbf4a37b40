package kubehistory

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// keptFields are all that is ever read of an object, or saved. Environments, commands, images and
// the like are not among them, as they may hold secrets. A path passes through lists.
var keptFields = newFields(`
	metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations metadata.ownerReferences
	metadata.creationTimestamp metadata.deletionTimestamp

	spec.nodeName spec.nodeSelector spec.affinity spec.tolerations spec.topologySpreadConstraints
	spec.restartPolicy spec.schedulerName spec.schedulingGates spec.schedulingGroup spec.resourceClaims
	spec.overhead spec.resources.requests
	spec.containers.name spec.containers.resources.requests
	spec.containers.ports.hostPort spec.containers.ports.protocol
	spec.initContainers.name spec.initContainers.resources.requests spec.initContainers.restartPolicy
	spec.initContainers.ports.hostPort spec.initContainers.ports.protocol
	spec.volumes.name spec.volumes.persistentVolumeClaim spec.volumes.emptyDir.medium
	spec.volumes.hostPath.type spec.volumes.ephemeral.readOnly
	status.phase status.conditions.type status.conditions.status status.conditions.lastTransitionTime

	spec.unschedulable spec.taints status.capacity status.allocatable

	spec.selector spec.minAvailable spec.maxUnavailable

	spec.accessModes spec.volumeName status.accessModes spec.nodeAffinity spec.local.fsType spec.hostPath.type
`)

// keptAnnotations are the starts of those that speak of scheduling or eviction. Others may repeat
// a whole manifest, as kubectl's last-applied-configuration does.
var keptAnnotations = []string{
	"mapek/", "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/", "kubernetes.io/config.mirror",
	"scheduling.x-k8s.io/", "scheduling.k8s.io/", "pod-group.scheduling.sigs.k8s.io", "kueue.x-k8s.io/pod-group-name",
	"leaderworkerset.sigs.k8s.io/group-key",
}

// hugeExponent matches a quantity such as 1e999999999, which would take hours to work out.
var hugeExponent = regexp.MustCompile(`[0-9.][eE][+-]?[0-9]{3}`)

var errHugeQuantity = errors.New("a quantity is out of range")

// fields are the members to keep of an object. One that has none of its own is kept whole.
type fields map[string]fields

func newFields(paths string) fields {
	root := fields{}
	for path := range strings.FieldsSeq(paths) {
		parent := root
		for name := range strings.SplitSeq(path, ".") {
			if parent[name] == nil {
				parent[name] = fields{}
			}
			parent = parent[name]
		}
	}
	return root
}

// copyMember copies a member of an object, or what is to be kept of it.
func (f fields) copyMember(name []byte, from *jx.Decoder, to *jx.Encoder) error {
	inner, kept := f[string(name)]
	if !kept {
		return from.Skip()
	}
	to.FieldStart(string(name))
	switch string(name) {
	case "annotations":
		return copyAnnotations(from, to)
	case "requests", "overhead", "capacity", "allocatable":
		return copyQuantities(from, to)
	default:
		return inner.copyValue(from, to)
	}
}

func (f fields) copyValue(from *jx.Decoder, to *jx.Encoder) error {
	switch kind := from.Next(); {
	case len(f) > 0 && kind == jx.Object:
		to.ObjStart()
		defer to.ObjEnd()
		return from.ObjBytes(func(_ *jx.Decoder, name []byte) error { return f.copyMember(name, from, to) })
	case len(f) > 0 && kind == jx.Array:
		to.ArrStart()
		defer to.ArrEnd()
		return from.Arr(func(*jx.Decoder) error { return f.copyValue(from, to) })
	default:
		return copyWhole(from, to)
	}
}

func copyWhole(from *jx.Decoder, to *jx.Encoder) error {
	raw, err := from.Raw()
	to.Raw(raw)
	return err
}

func copyQuantities(from *jx.Decoder, to *jx.Encoder) error {
	raw, err := from.Raw()
	if hugeExponent.Match(raw) {
		return errHugeQuantity
	}
	to.Raw(raw)
	return err
}

func copyAnnotations(from *jx.Decoder, to *jx.Encoder) error {
	if from.Next() != jx.Object {
		return copyWhole(from, to)
	}
	to.ObjStart()
	defer to.ObjEnd()
	return from.Obj(func(_ *jx.Decoder, name string) error {
		if !slices.ContainsFunc(keptAnnotations, func(start string) bool { return strings.HasPrefix(name, start) }) {
			return from.Skip()
		}
		to.FieldStart(name)
		return copyWhole(from, to)
	})
}
