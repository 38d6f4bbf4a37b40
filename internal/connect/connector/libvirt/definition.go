package libvirt

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"libvirt.org/go/libvirtxml"

	"github.com/mapek-project/mapek/knowledge"
)

// definition is what the connector keeps of a guest's XML. It never changes.
type definition struct {
	metadata
	vcpus int
	// memory is the most that the guest can take, whatever its balloon holds now.
	memory    knowledge.Megabytes
	hugePages bool
	platform  platform
	// copiesHostCPU says that the guest sees its host's CPU as it is.
	copiesHostCPU bool
	disks         []disk
	// files are the paths, other than disks, that it needs in order to start.
	files []string
	// hasTPM says that its host keeps the state of an emulated TPM.
	hasTPM bool
	// needs are the networks, interfaces and secrets that it names.
	needs []resource
	// pins are what binds it to its host, wherever its disks are.
	pins []knowledge.Obstacle
}

// platform is what a host's hypervisor must offer a guest.
type platform struct {
	emulator, arch, machine, virtType string
	// cpu is the XML of the CPU that must be there, or "" if any will do.
	cpu string
}

// parseDefinition reads the XML of a guest. That of a running one has the CPU which it was given.
func parseDefinition(text string) (*definition, error) {
	var domain libvirtxml.Domain
	if err := domain.Unmarshal(text); err != nil {
		return parseSize(text, err)
	}
	return definitionOf(&domain)
}

// parseSize reads only what a guest holds, so that one with XML of a later libvirt does not hide its host.
func parseSize(text string, cause error) (*definition, error) {
	var size struct {
		Metadata *libvirtxml.DomainMetadata `xml:"metadata"`
		Memory   *libvirtxml.DomainMemory   `xml:"memory"`
		VCPU     *libvirtxml.DomainVCPU     `xml:"vcpu"`
	}
	if err := xml.Unmarshal([]byte(text), &size); err != nil {
		return nil, err
	}
	read, err := definitionOf(&libvirtxml.Domain{Metadata: size.Metadata, Memory: size.Memory, VCPU: size.VCPU})
	read.pin(knowledge.CauseRefused, "its XML is not understood: %s", oneLine(cause))
	return read, err
}

func definitionOf(domain *libvirtxml.Domain) (*definition, error) {
	devices := orZero(domain.Devices)
	system := orZero(domain.OS)
	vcpus := orZero(domain.VCPU)
	read := &definition{
		metadata:  parseMetadata(orZero(domain.Metadata).XML),
		vcpus:     int(max(cmp.Or(vcpus.Current, vcpus.Value), 1)),
		memory:    megabytesOfKiB(uint64(orZero(domain.Memory).Value)), // libvirt always writes KiB
		hugePages: orZero(domain.MemoryBacking).MemoryHugePages != nil,
		platform: platform{
			emulator: devices.Emulator,
			arch:     orZero(system.Type).Arch,
			machine:  orZero(system.Type).Machine,
			virtType: domain.Type,
		},
	}
	read.readFiles(system)
	for i := range devices.Disks {
		read.readDisk(&devices.Disks[i])
	}
	for i := range devices.Interfaces {
		read.readInterface(&devices.Interfaces[i])
	}
	read.readDevices(devices)
	read.readPlacement(domain)
	return read, read.readCPU(orZero(domain.CPU))
}

// orZero returns an XML element, or an empty one if it is left out. That spares a test for nil at each use.
func orZero[T any](element *T) *T {
	if element == nil {
		return new(T)
	}
	return element
}

func megabytesOfKiB(kib uint64) knowledge.Megabytes { return knowledge.Megabytes((kib + 1023) / 1024) }

func (d *definition) pin(cause knowledge.Cause, format string, args ...any) {
	d.pins = append(d.pins, knowledge.Obstacle{Cause: cause, Reason: fmt.Sprintf(format, args...)})
}

func (d *definition) readFiles(system *libvirtxml.DomainOS) {
	nvram := orZero(system.NVRam)
	paths := []string{
		system.Kernel,
		system.Initrd,
		strings.TrimSpace(nvram.NVRam),
		orZero(orZero(nvram.Source).File).File,
	}
	d.files = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (d *definition) readInterface(card *libvirtxml.DomainInterface) {
	switch source := orZero(card.Source); {
	case source.Network != nil:
		d.needs = append(d.needs, resource{kindNetwork, source.Network.Network})
	case source.Bridge != nil:
		d.needs = append(d.needs, resource{kindInterface, source.Bridge.Bridge})
	case source.Direct != nil:
		d.needs = append(d.needs, resource{kindInterface, source.Direct.Dev})
	case source.Hostdev != nil, source.VDPA != nil:
		d.pin(knowledge.CauseHostDevice, "it has a network card of its host")
	case source.VHostUser != nil, source.Ethernet != nil:
		// Another program plugs these in, and a guest that moved without it would lose its network.
		d.pin(knowledge.CauseHostDevice, "its network is wired up outside libvirt")
	}
}

func (d *definition) readDevices(devices *libvirtxml.DomainDeviceList) {
	passedThrough := len(devices.Hostdevs) > 0
	for _, tpm := range devices.TPMs {
		emulated := orZero(tpm.Backend).Emulator != nil
		d.hasTPM = d.hasTPM || emulated
		passedThrough = passedThrough || !emulated
	}
	for _, input := range devices.Inputs {
		source := orZero(input.Source)
		passedThrough = passedThrough || source.Passthrough != nil || source.EVDev != nil
	}
	for _, serial := range devices.Serials {
		passedThrough = passedThrough || orZero(serial.Source).Dev != nil
	}
	for _, memory := range devices.Memorydevs {
		passedThrough = passedThrough || memory.Model == "nvdimm" || memory.Model == "virtio-pmem"
	}
	if passedThrough {
		d.pin(knowledge.CauseHostDevice, "it has a device of its host passed through")
	}
	if len(devices.Filesystems) > 0 {
		d.pin(knowledge.CauseHostDevice, "it mounts a folder of its host")
	}
	if len(devices.Shmems) > 0 {
		d.pin(knowledge.CauseHostDevice, "it shares memory with its host")
	}
}

// readPlacement finds what was tuned for one host's layout. libvirt would move that, and ignore who else uses it.
func (d *definition) readPlacement(domain *libvirtxml.Domain) {
	tuning := orZero(domain.CPUTune)
	if orZero(domain.VCPU).CPUSet != "" || len(tuning.VCPUPin)+len(tuning.IOThreadPin) > 0 ||
		tuning.EmulatorPin != nil {
		d.pin(knowledge.CauseTuned, "its CPUs are pinned")
	}
	numa := orZero(domain.NUMATune)
	if orZero(numa.Memory).Nodeset != "" || len(numa.MemNodes) > 0 {
		d.pin(knowledge.CauseTuned, "its memory is bound to NUMA nodes")
	}
	if d.hugePages {
		d.pin(knowledge.CauseTuned, "it uses huge pages")
	}
	if domain.LaunchSecurity != nil {
		d.pin(knowledge.CauseHostDevice, "its memory is encrypted by its host's CPU")
	}
	if d.manager != "" {
		d.pin(knowledge.CauseOtherManager, "%s manages it", d.manager)
	}
}

func (d *definition) readCPU(cpu *libvirtxml.DomainCPU) (err error) {
	d.copiesHostCPU = cpu.Mode == "host-passthrough" || cpu.Mode == "maximum"
	// libvirt starts a guest whose check is "none" on any CPU. A running guest's is "full".
	if d.copiesHostCPU || orZero(cpu.Model).Value == "" || cpu.Check == "none" {
		return nil
	}
	// The topology is left out, so that guests of all sizes share one comparison.
	compared := libvirtxml.DomainCPU{
		Mode: "custom", Match: cpu.Match, Model: cpu.Model, Vendor: cpu.Vendor, Features: cpu.Features,
	}
	d.platform.cpu, err = compared.Marshal()
	return err
}
