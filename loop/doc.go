// Package loop wires the monitor, analyzer, planner and executor together, and is the way in for
// programs that embed them.
//
// Its drivers differ only in where the log is kept and in what answers an action. [Start] runs
// the loop live on NATS JetStream, [NewReplay] steps it over a recording, and [Simulate] closes
// it around a simulated cluster. None of them decides anything.
package loop
