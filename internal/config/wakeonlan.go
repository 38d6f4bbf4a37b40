package config

import "github.com/mapek-project/mapek/knowledge"

// WakeOnLAN is how to reach each host's network card.
type WakeOnLAN struct{}

// Offers implements [Kind].
func (WakeOnLAN) Offers() []string { return []string{knowledge.DoPowerOn} }

type wakeOnLANEntry struct{}

func (e *wakeOnLANEntry) checked() WakeOnLAN { return WakeOnLAN{} }
