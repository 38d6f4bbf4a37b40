// Package mapek is an autonomic manager for clusters. It has no code at this level.
//
// The command is cmd/mapek. A program that embeds the loop starts at package loop, loads its
// rules with package rules, and meets events and decisions as the types of package knowledge.
// One that decides where work goes adds a strategy, as package planner describes.
package mapek
