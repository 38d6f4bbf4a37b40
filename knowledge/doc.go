// Package knowledge holds what the four components share: the records of the log, and the
// view of the managed system that those records add up to.
//
// Everything that can change a decision is a [Record]. A component reads records one at a time,
// looks things up in its [View], and answers through an [Outbox]. [View.Apply] is the only
// reducer, so components that have read the same records agree on what the world looks like.
package knowledge
