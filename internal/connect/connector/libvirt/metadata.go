package libvirt

import (
	"encoding/xml"
	"strings"

	lv "github.com/digitalocean/go-libvirt"
)

// libvirt keeps one element for each namespace, so the owner's marks and the connector's note each have their own.
const (
	marksNamespace = "https://mapek-project.github.io/xmlns/guest/1"
	noteNamespace  = "https://mapek-project.github.io/xmlns/move/1"
)

// managers are programs that keep their own record of where a guest runs, by a part of their metadata's namespace.
var managers = []struct{ namespace, name string }{
	{"openstack.org/", "OpenStack"},
	{"ovirt.org/", "oVirt"},
	{"kubevirt.io", "KubeVirt"},
	{"opennebula.org/", "OpenNebula"},
	{"cloudstack.apache.org/", "CloudStack"},
}

// metadata is what the connector reads of a guest's <metadata>.
type metadata struct {
	protected bool
	apart     string
	// manager is the program that owns the guest, if one does.
	manager string
	note    *note
}

// note is written to a guest's metadata before it moves, and travels with it. libvirt's autostart does
// not, so the note lets any process finish a move that was interrupted.
type note struct {
	XMLName xml.Name `xml:"move"`
	From    string   `xml:"from,attr"`
	To      string   `xml:"to,attr"`
	// Live is false for the move of a stopped guest's definition.
	Live bool `xml:"live,attr"`
	// Autostart is the guest's setting before the move, or nil once that has been restored.
	Autostart *bool `xml:"autostart,attr"`
}

func parseMetadata(text string) (read metadata) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return read
		}
		element, starts := token.(xml.StartElement)
		if !starts {
			continue
		}
		if element.Name.Space == noteNamespace {
			read.note = decodeNote(decoder, element)
			continue
		}
		if element.Name.Space == marksNamespace {
			read.readMarks(element)
		}
		for _, manager := range managers {
			if strings.Contains(element.Name.Space, manager.namespace) {
				read.manager = manager.name
			}
		}
		_ = decoder.Skip() // a failure ends the loop at the next token
	}
}

// decodeNote returns nil for one that cannot be read, which the guest's next move then replaces.
func decodeNote(decoder *xml.Decoder, element xml.StartElement) *note {
	var read note
	if err := decoder.DecodeElement(&read, &element); err != nil {
		return nil
	}
	read.XMLName = xml.Name{}
	return &read
}

func (m *metadata) readMarks(element xml.StartElement) {
	for _, attribute := range element.Attr {
		value := strings.TrimSpace(attribute.Value)
		switch attribute.Name.Local {
		case "protected":
			// A mistyped "true" must not leave a guest unprotected.
			m.protected = !strings.EqualFold(value, "false") && !strings.EqualFold(value, "no")
		case "apart":
			m.apart = value
		}
	}
}

// writeNote replaces a guest's note, both as it runs and in its definition. Nil removes it.
func (g *guest) writeNote(n *note) error {
	var element, prefix lv.OptString
	if n != nil {
		text, err := xml.Marshal(n)
		if err != nil {
			return err
		}
		element = lv.OptString{string(text)}
		prefix = lv.OptString{"mapekmove"}
	}
	var where lv.DomainModificationImpact
	if g.active() {
		where |= lv.DomainAffectLive
	}
	if !g.transient {
		where |= lv.DomainAffectConfig
	}
	kind := int32(lv.DomainMetadataElement)
	return g.on.daemon.DomainSetMetadata(g.domain, kind, element, prefix, lv.OptString{noteNamespace}, where)
}

func (g *guest) setAutostart(wanted bool) error {
	if g.autostart == wanted || g.transient {
		return nil
	}
	var flag int32
	if wanted {
		flag = 1
	}
	return g.on.daemon.DomainSetAutostart(g.domain, flag)
}
