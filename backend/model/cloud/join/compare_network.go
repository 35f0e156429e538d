package join

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/store"
	"ovnsight/backend/model/reach"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

// comparer is the comparison of one network or security group. Neutron's record says what was asked. Where there is
// none, Neutron's notes and the related rows say a part of it.
type comparer struct {
	*Joiner
	*cloud.Comparison
}

func (j *Joiner) newComparer(id api.ID, subject cloud.Ref, list *store.List) comparer {
	object := list.Objects[id]
	c := &cloud.Comparison{Subject: subject, Read: object.Read}
	c.Common = cloud.Common{ID: id, Name: subject.Name, Changed: cmp.Or(object.Changed, j.North.WholeAt), Edited: object.Edited}
	c.Confirmed = j.loaded.compared.records && !c.Read.IsZero() && !c.Read.Before(c.Changed)
	return comparer{j, c}
}

// result is nil for an object of which there is nothing to say.
func (c comparer) result() *cloud.Comparison {
	if len(c.Differences)+len(c.Noted) == 0 {
		return nil
	}
	c.Reads.Add(store.KeyNames)
	slices.SortStableFunc(c.Differences, func(a, b cloud.Difference) int { return cmp.Compare(a.Text, b.Text) })
	slices.SortFunc(c.Noted, row.UUID.Compare)
	c.Noted = slices.Compact(c.Noted)
	return c.Comparison
}

func (c comparer) differ(d cloud.Difference, format string, arguments ...any) {
	d.Text = text.Clean(fmt.Sprintf(format, arguments...))
	c.Differences = append(c.Differences, d)
}

func nbctl(words ...string) string { return text.Command(append([]string{"ovn-nbctl"}, words...)...) }

// networkComparer is the comparison of a network and its ports.
type networkComparer struct {
	comparer
	// Either may be nil.
	network *cloud.Network
	tree    *api.NetworkTree
	// lacked holds the port groups that have been found missing.
	lacked []string
	odd    oddities
}

// CompareNetwork compares a network and its ports with what was asked. It returns nil if there is nothing to say.
func (j *Joiner) CompareNetwork(id api.ID) *cloud.Comparison {
	network, tree := j.Cloud.Network(id), j.AskedNetworks.Trees[id]
	if !j.loaded.compared.records {
		tree = nil
	}
	if !j.loaded.compared.rows || (network == nil && (tree == nil || j.Cloud.Confined)) {
		return nil
	}
	subject := cloud.Ref{Kind: cloud.KindNetwork, ID: id}
	subject.Name, _ = j.networkIdentity(id)
	c := &networkComparer{comparer: j.newComparer(id, subject, &j.AskedNetworks.List), network: network, tree: tree}
	if network == nil {
		c.compareAbsent()
	} else if _, neutrons := row.NeutronID(network.Raw.Name); neutrons {
		c.compareTwins()
		c.compareLocalnets(c.comparePorts())
	}
	return c.result()
}

func (c *networkComparer) compareTwins() {
	for _, twin := range c.North.Twins.Switches[c.ID] {
		c.differ(cloud.Difference{
			Kind: cloud.SwitchTwice, Object: c.Subject, Unclear: len(twin.Ports) > 0,
			Cure: nbctl("list", "Logical_Switch", c.network.Raw.UUID.String(), twin.UUID.String()),
		}, "two switches have the name of network %s, and only the one with more ports is followed", c.Name)
	}
}

// compareAbsent passes over a routed provider network whose ports are on a switch for each segment, as since 2026.2.
func (c *networkComparer) compareAbsent() {
	if len(c.tree.Ports) > 0 && !slices.ContainsFunc(c.tree.Ports, func(port api.PortSettings) bool { return c.SwitchPort(port.ID) != nil }) {
		c.differ(cloud.Difference{Kind: cloud.NetworkNotInOVN, Object: c.Subject, FromAPI: true, Blocks: true},
			"Neutron has network %s with %s, but OVN has no switch for it", c.Name, text.Count(len(c.tree.Ports), "port"))
	}
}

const (
	typeNote = "neutron:provnet-network-type"
	// physnetNote came with the release that asks for a VLAN in tag_request.
	physnetNote = "neutron:provnet-physical-network"
)

func segmentOf(port cloud.PortRows) (segment api.Segment) {
	if port.Detail != nil {
		segment.Physnet = text.Name(port.Detail.Options["network_name"])
		segment.Tag = *cmp.Or(port.Detail.Tag, port.Detail.TagRequest, new(int))
	}
	return segment
}

func segmentWords(segment api.Segment) string {
	words := cmp.Or(segment.Physnet.String(), "no physical network")
	if segment.Tag == 0 {
		return words + " untagged"
	}
	return fmt.Sprintf("%s VLAN %d", words, segment.Tag)
}

var northdTypes = []string{"", "router", "localnet", "localport", "l2gateway", "vtep", "external", "virtual", "remote", "switch"}

// compareLocalnets expects one localnet port for each segment that has a physical network.
func (c *networkComparer) compareLocalnets(ports []cloud.PortRows) {
	d := cloud.Difference{Kind: cloud.LocalnetDiffers, Object: c.Subject, Blocks: true}
	for _, port := range ports {
		if raw := port.Raw; raw.Type != string(reach.PortLocalnet) || isOff(raw.Enabled) || !slices.Contains(raw.Addresses, unknownAddress) {
			d.Cure = nbctl("set", "Logical_Switch_Port", raw.UUID.String(), "type=localnet", "enabled=true", "addresses=unknown")
			// For a type that it does not know, northd leaves the binding as it was.
			d.Unclear = !slices.Contains(northdTypes, raw.Type)
			c.differ(d, "the localnet port of network %s carries nothing: it is %s, has type %q and addresses %q",
				c.Name, enabledWord(!isOff(raw.Enabled)), raw.Type, raw.Addresses)
			return // its other columns may not have been fetched
		}
	}
	if c.tree == nil || len(c.tree.Segments) == 0 {
		c.compareLocalnetsWithNotes(d, ports)
		return
	}
	d.FromAPI = true
	var lacking []api.Segment
	for _, segment := range c.tree.Segments {
		segment.Type = ""
		if i := slices.IndexFunc(ports, func(port cloud.PortRows) bool { return segmentOf(port) == segment }); i >= 0 {
			ports = slices.Delete(ports, i, i+1)
		} else if segment.Physnet != "" {
			lacking = append(lacking, segment)
		}
	}
	for _, segment := range lacking {
		physnet, tag := text.Command(string(segment.Physnet)), "[]"
		if segment.Tag != 0 {
			tag = strconv.Itoa(segment.Tag)
		}
		if len(ports) == 0 {
			d.Cure = c.localnetCure(nil, physnet, text.Command(tag))
			c.differ(d, "network %s has no localnet port for %s", c.Name, segmentWords(segment))
			continue
		}
		i := max(0, slices.IndexFunc(ports, func(port cloud.PortRows) bool { return segmentOf(port).Physnet == segment.Physnet }))
		d.Cure = c.localnetCure(ports[i].Raw, physnet, text.Command(tag))
		c.differ(d, "network %s is on %s in Neutron, and on %s in OVN", c.Name, segmentWords(segment), segmentWords(segmentOf(ports[i])))
		ports = slices.Delete(ports, i, i+1)
	}
	for _, port := range ports {
		d.Blocks, d.Cure = false, nbctl("lsp-del", port.Raw.UUID.String())
		c.differ(d, "network %s is on %s in OVN, but not in Neutron", c.Name, segmentWords(segmentOf(port)))
	}
}

// compareLocalnetsWithNotes has its cure ask Neutron for the values that OVN has lost.
func (c *networkComparer) compareLocalnetsWithNotes(d cloud.Difference, ports []cloud.PortRows) {
	notes := c.network.Raw.ExternalIDs
	ask := func(field string) string {
		return `"$(` + text.Command("openstack", "network", "show", "-f", "value", "-c", field, string(c.ID)) + ` | sed 's/^None$/[]/')"`
	}
	cure := func(port *row.SwitchPort) string {
		return c.localnetCure(port, ask("provider:physical_network"), ask("provider:segmentation_id"))
	}
	if len(ports) == 0 && c.network.Physnet == "" && c.network.Wiring.Outline.CutOff {
		d.Cure = cure(nil)
		c.differ(d, "network %s has no localnet port, so nothing enters or leaves by its physical network", c.Name)
	}
	for _, port := range ports {
		segment := segmentOf(port)
		// A missing tag proves nothing: older recordings have none.
		tagWrong := len(ports) == 1 && notes[typeNote] == "flat" && segment.Tag != 0
		moved := len(ports) == 1 && notes[physnetNote] != "" && notes[physnetNote] != string(segment.Physnet)
		d.Cure = cure(port.Raw)
		switch {
		case port.Detail == nil:
		case segment.Physnet == "" || tagWrong || moved:
			c.differ(d, "%s network %s is on %s in OVN", cmp.Or(notes[typeNote], "provider"), c.Name, segmentWords(segment))
		case len(ports) == 1 && notes[typeNote] == "flat" && notes[physnetNote] == "":
			c.compareWithFlatNetworks(d)
		}
	}
}

// compareWithFlatNetworks relies on Neutron allowing one flat network on a physical network. Either may be the wrong one.
func (c *networkComparer) compareWithFlatNetworks(d cloud.Difference) {
	c.Reads.Add(store.KeyLocalnets)
	d.Blocks, d.Unclear = false, true
	for _, other := range c.Cloud.Networks {
		if other.Physnet == c.network.Physnet && other != c.network && other.Raw.ExternalIDs[typeNote] == "flat" {
			c.differ(d, "flat network %s is on %s in OVN, as is %s, and Neutron allows only one there", c.Name, other.Physnet, other.Name)
		}
	}
}

// routerAt returns a router, or nil, and notes that its routes and floating IPs were read.
func (j *Joiner) routerAt(id api.ID) *cloud.Router {
	j.Reads.Add(keyAddresses.Of(id))
	return j.Cloud.Router(id)
}

// localnetCure writes a localnet port, which is made if it is nil. physnet and tag are ready for a shell.
func (c *networkComparer) localnetCure(port *row.SwitchPort, physnet, tag string) string {
	column := " tag="
	if c.network.Raw.ExternalIDs[physnetNote] != "" {
		column = " tag_request="
	}
	values := " options:network_name=" + physnet + column + tag
	if port != nil {
		return nbctl("set", "Logical_Switch_Port", port.UUID.String()) + values
	}
	// The segment's id is not known. Neutron also knows a port that is named after the network, but of that there can be only one.
	name := row.SegmentPortName(c.ID)
	if c.tree != nil && len(c.tree.Segments) > 1 {
		return ""
	}
	return strings.Join([]string{
		nbctl("lsp-add", c.network.Raw.Name, name), "--", text.Command("set", "Logical_Switch_Port", name, "type=localnet", "addresses=unknown"),
	}, " ") + values
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }
