// Package kubemodel is what the loop knows of Kubernetes, for both the connector and the simulator.
//
// [NodeOf], [Shapes.PodOf], [BudgetOf], [ClaimOf] and [VolumeOf] keep what matters of an API object. A
// [Snapshot] of those says where the scheduler could bind a pod, whether a pod may be evicted and where
// its replacement is to go, and what all that is in the loop's terms. A [Tracker] keeps a snapshot up to
// date. The package has no client and no clock.
package kubemodel
