// Package site joins the connectors of a config into one picture of the cluster, and one way to act on it.
package site
