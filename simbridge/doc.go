// Package simbridge answers the planner's question "what if?".
//
// A [Model] is the cluster as sensors report it, with the plans in flight already carried out.
// A strategy tries [Change]s on it, and [Model.Compare] prices candidates beside doing nothing.
//
// The packages below this one are the simulated cluster that `mapek simulate` manages. It shares
// [knowledge.Hardware] with the Model and no state, so a planner sees only what sensors report.
package simbridge
