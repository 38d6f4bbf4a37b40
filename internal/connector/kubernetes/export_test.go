package kubernetes

// RoomFor returns each node that the check before an eviction accepts for a pod.
func (c *Cluster) RoomFor(name string) []string {
	s, rooms := c.arrange(nil), []string{}
	for _, h := range s.hosts {
		if found, _ := s.findRoom(c.pods.get(name), h.name); found == h.name {
			rooms = append(rooms, found)
		}
	}
	return rooms
}
