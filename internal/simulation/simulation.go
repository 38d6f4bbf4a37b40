// Package simulation runs strategies on simulated clusters, for the simulate and compare commands.
package simulation
