package cloud

import (
	"cmp"
	"hash/maphash"
	"iter"
	"net/netip"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/ovn/row"
)

// A topic is something that deriving an object may read: a row, or an entry of an index. Each object remembers its
// topics, so a change costs work only for the objects that read it. Two topics that collide just cause extra work.
type topic uint64

// index tells apart the topics that share a name.
type index uint8

const (
	aboutSwitchPort index = iota // the switch port with this name: its rows, its groups and its binding
	aboutNetwork                 // a network's name and physical network
	aboutPorts                   // a network's ports
	aboutSubnet                  // which network a subnet is on, and whether anything probes or routes through it
	aboutProbes                  // the probes of a switch port
	aboutRouter                  // the router with this id
	aboutHosting                 // a router port's binding and sessions
	aboutChassis
	aboutPeer          // whether BFD shows this address to be down
	aboutWiring        // a network's subnets, interfaces and rules
	aboutOwners        // the ports that have an address on a network
	aboutServed        // the load balancer rows at an address of a network or a router
	aboutRules         // a port group's ACLs
	aboutAddressSet    // an address set, or the addresses of a port group's ports
	aboutNeighbours    // a router port's MAC bindings
	aboutDerivedRouter // all that is derived of the router with this id
	aboutAttachment    // the switches and routers that hold a load balancer's row
)

var topicSeed = maphash.MakeSeed()

func about[Name ~string](kind index, name Name) topic {
	return topic(maphash.String(topicSeed, string(name)) + uint64(kind))
}

// aboutAddress is the routers that answer on an outside address.
func aboutAddress(address netip.Addr) topic {
	bytes := address.As16()
	return aboutRow(bytes)
}

func aboutRow(id row.UUID) topic { return topic(maphash.Bytes(topicSeed, id[:])) }

// node is the bookkeeping of one derived object.
type node struct {
	kind  Kind
	id    api.ID
	reads []topic // sorted
	dirty bool
	// sweptOnly is whether it is dirty only because all of its kind are.
	sweptOnly bool
	changed   time.Time
	edited    bool
	// read is when the API was last asked for this object alone.
	read time.Time
}

// graph knows which objects read which topics.
type graph struct {
	nodes   map[Kind]map[api.ID]*node
	readers readers
	dirty   map[Kind][]*node
	reading []topic
}

func newGraph() graph {
	g := graph{nodes: map[Kind]map[api.ID]*node{}, readers: readers{map[topic]*node{}, map[topic][]*node{}}, dirty: map[Kind][]*node{}}
	for _, listed := range listedKinds {
		g.nodes[listed.name()] = map[api.ID]*node{}
	}
	return g
}

// stir marks an object for derivation, and makes its node if need be. It panics on a kind that listedKinds lacks.
func (g *graph) stir(kind Kind, id api.ID) *node {
	n := g.nodes[kind][id]
	if n == nil {
		n = &node{kind: kind, id: id}
		g.nodes[kind][id] = n
	}
	g.mark(n)
	return n
}

func (g *graph) mark(n *node) {
	n.sweptOnly = false
	if !n.dirty {
		n.dirty = true
		g.dirty[n.kind] = append(g.dirty[n.kind], n)
	}
}

func (g *graph) markAll(kind Kind) {
	for _, n := range g.nodes[kind] {
		if !n.dirty {
			g.mark(n)
			n.sweptOnly = true
		}
	}
}

func (g *graph) touch(t topic) {
	for n := range g.readers.of(t) {
		g.mark(n)
	}
}

// read notes that the object being derived depends on t.
func (g *graph) read(t topic) { g.reading = append(g.reading, t) }

// settle makes the topics read since the last call n's dependencies.
func (g *graph) settle(n *node) {
	g.depend(n, distinct(g.reading))
	g.reading = g.reading[:0]
}

// distinct sorts topics, and returns a copy with each once.
func distinct(topics []topic) []topic {
	slices.Sort(topics)
	return slices.Clone(slices.Compact(topics))
}

func (g *graph) depend(n *node, reads []topic) {
	eachDifference(n.reads, reads, cmp.Compare, func(t topic, reads bool) { g.readers.set(t, n, reads) })
	n.reads, n.dirty = reads, false
}

// readers lists the objects that read each topic. Nearly every topic has just one, which then needs no list.
type readers struct {
	first  map[topic]*node
	others map[topic][]*node
}

func (r readers) of(t topic) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		if n := r.first[t]; n != nil && !yield(n) {
			return
		}
		for _, n := range r.others[t] {
			if !yield(n) {
				return
			}
		}
	}
}

func (r readers) set(t topic, n *node, reads bool) {
	switch first := r.first[t]; {
	case reads && first == nil:
		r.first[t] = n
	case reads:
		r.others[t] = append(r.others[t], n)
	case first == n:
		delete(r.first, t)
	default:
		unlist(r.others, t, n)
	}
}

func (g *graph) forget(n *node) {
	g.reading = g.reading[:0]
	g.settle(n)
	delete(g.nodes[n.kind], n.id)
}

// readRow returns a row, or nil, and notes the dependency.
func readRow[Row any](g *graph, table row.Table[Row], id row.UUID) *Row {
	if id.IsZero() {
		return nil
	}
	g.read(aboutRow(id))
	return table[id]
}

// readRows returns those of the rows that exist, and notes the dependencies.
func readRows[Row any](g *graph, table row.Table[Row], ids []row.UUID) []*Row {
	var rows []*Row
	for _, id := range ids {
		if found := readRow(g, table, id); found != nil {
			rows = append(rows, found)
		}
	}
	return rows
}

func unlist[Key, Value comparable](lists map[Key][]Value, key Key, value Value) {
	list := lists[key]
	if i := slices.Index(list, value); i >= 0 {
		list = slices.Delete(list, i, i+1)
	}
	if len(list) == 0 {
		delete(lists, key)
	} else {
		lists[key] = list
	}
}

// tally adds delta to a count, and reports whether the count came into being or ceased.
func tally[Key comparable](counts map[Key]int, key Key, delta int) bool {
	counts[key] += delta
	if counts[key] == 0 {
		delete(counts, key)
		return true
	}
	return counts[key] == delta
}
