package knowledge

// The causes that keep a virtual machine on its host.
const (
	// CauseLocalDisk is a disk that other hosts are not known to see.
	CauseLocalDisk Cause = "local_disk"
	// CauseHostDevice is a device, a folder or memory of the host that the guest uses directly.
	CauseHostDevice Cause = "host_device"
	// CauseTuned is a guest that is fitted to its host's cores, NUMA nodes or huge pages.
	CauseTuned Cause = "tuned"
	// CauseSnapshots is a record that the host keeps of the guest, and that would not move with it.
	CauseSnapshots Cause = "snapshots"
	// CauseOtherManager is a guest whose place another program decides.
	CauseOtherManager Cause = "other_manager"
	// CauseBusy is a job, such as a backup, or a state in which the guest cannot move.
	CauseBusy Cause = "guest_busy"
	// CauseRefused is a guest that the hypervisor has refused to move.
	CauseRefused Cause = "refused"
)
