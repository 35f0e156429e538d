package sweep

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ovn-org/libovsdb/ovsdb"
)

// damage is one wrong row, column or option in the northbound database.
type damage struct {
	// place is "Table" for a deleted row, "Table.column", or "Table.column:key" for a map whose keys are words.
	place string
	// row and how are for the reader.
	row, how   string
	operations []operation
	// sound is the row as it was.
	sound columns
}

func (d damage) String() string { return d.place + " of " + d.row + ": " + d.how }

// unsetOptions are keys that northd reads and the saved clouds never set. The schema does not name the keys of a map.
var unsetOptions = map[string][]string{
	"NB_Global.options":                   {"default_acl_drop=true", "ignore_lsp_down=false"},
	"Logical_Switch_Port.options":         {"requested-chassis=nowhere", "arp_proxy=10.0.0.11"},
	"Logical_Router.options":              {"chassis=gw1", "lb_force_snat_ip=router_ip", "dnat_force_snat_ip=10.0.0.1"},
	"Logical_Router_Port.options":         {"route_table=other"},
	"Logical_Router_Static_Route.options": {"ecmp_symmetric_reply=true"},
	"Load_Balancer.options":               {"reject=true", "skip_snat=true", "neighbor_responder=none", "template=true", "add_route=true"},
	"NAT.options":                         {"stateless=true", "add_route=true"},
	"ACL.options":                         {"apply-after-lb=true"},
}

// installedSchema has the columns that the installed ovn-northd reads.
func installedSchema(t *testing.T) ovsdb.DatabaseSchema {
	file, err := os.Open("/usr/share/ovn/ovn-nb.ovsschema")
	must(t, err)
	defer file.Close()
	schema, err := ovsdb.SchemaFromFile(file)
	must(t, err)
	return schema
}

// damager makes damages from a schema and from the values that the rows have.
type damager struct {
	schema  ovsdb.DatabaseSchema
	rows    database
	damages []damage
	// notes holds the keys of external_ids that have been dropped from some row.
	notes map[string]bool
}

// cell is one column of one row.
type cell struct {
	table, uuid, column string
	value               datum
}

func damagesOf(schema ovsdb.DatabaseSchema, rows database) []damage {
	d := &damager{schema: schema, rows: rows, notes: map[string]bool{}}
	for _, name := range sorted(schema.Tables) {
		for _, uuid := range sorted(rows[name]) {
			d.deleteRow(name, uuid)
			for _, column := range sorted(schema.Tables[name].Columns) {
				value, exists := rows[name][uuid][column]
				switch c := (cell{name, uuid, column, value}); {
				case !exists || isCounter(name, column):
				case value.isMap:
					d.damageMap(c)
				default:
					d.damageSet(c, schema.Tables[name].Columns[column].TypeObj)
				}
			}
		}
	}
	return d.damages
}

func (d *damager) add(c cell, key, how string, value datum) {
	if place := c.table + "." + c.column; !value.equal(c.value) {
		d.damages = append(d.damages, damage{
			strings.TrimSuffix(place+":"+key, ":"), d.nameOf(c.table, c.uuid), how, []operation{update(c.table, c.uuid, c.column, value)}, d.rows[c.table][c.uuid],
		})
	}
}

// deleteRow also takes the row out of whatever refers to it, as the server demands.
func (d *damager) deleteRow(name, uuid string) {
	if name == "NB_Global" {
		return // northd makes it again
	}
	operations := []operation{{Op: "delete", Table: name, UUID: uuid}}
	for _, holder := range d.holders(uuid) {
		operations = append(operations, update(holder.table, holder.uuid, holder.column, holder.value.without(refAtom(uuid))))
	}
	d.damages = append(d.damages, damage{name, d.nameOf(name, uuid), "deleted", operations, d.rows[name][uuid]})
}

func (d *damager) holders(uuid string) (cells []cell) {
	for name, rows := range d.rows {
		for holder, row := range rows {
			for column, value := range row {
				if slices.Contains(value.keys, refAtom(uuid)) {
					cells = append(cells, cell{name, holder, column, value})
				}
			}
		}
	}
	return cells
}

func (d *damager) damageSet(c cell, kind *ovsdb.ColumnType) {
	target, _ := kind.Key.RefTable()
	if len(c.value.keys) > 1 || (len(c.value.keys) == 1 && kind.Min() == 0 && target == "") {
		d.add(c, "", "cleared", datum{})
	}
	if target != "" {
		d.damageReferences(c, kind, target)
		return
	}
	for _, old := range c.value.keys {
		if len(c.value.keys) > 1 {
			d.add(c, "", "lost "+old.text(), c.value.without(old))
		}
		for _, other := range d.otherValues(c, kind.Key, old) {
			d.add(c, "", fmt.Sprintf("%s became %s", old, other), c.value.without(old).with(other, ""))
		}
	}
	if len(c.value.keys) == 0 {
		for _, other := range d.otherValues(c, kind.Key, "") {
			d.add(c, "", "set to "+string(other), setOf(other))
		}
	}
}

func (d *damager) damageReferences(c cell, kind *ovsdb.ColumnType, target string) {
	for _, old := range c.value.keys {
		// A row that only this column keeps alive would go with it, and deleteRow has done that.
		if slices.ContainsFunc(d.holders(old.text()), func(other cell) bool {
			return d.keepsAlive(other) && (other.uuid != c.uuid || other.column != c.column)
		}) ||
			!d.keepsAlive(c) || d.schema.Tables[target].IsRoot {
			d.add(c, "", "lost "+d.nameOf(target, old.text()), c.value.without(old))
		}
	}
	others := slices.DeleteFunc(sorted(d.rows[target]), func(uuid string) bool { return slices.Contains(c.value.keys, refAtom(uuid)) })
	if len(others) == 0 {
		return
	}
	at, _ := slices.BinarySearch(others, c.uuid) // so that the rows do not all take the same one
	other, first := others[at%len(others)], len(d.damages)
	defer d.takeFromParent(first, c, other, target)
	if len(c.value.keys) > 0 {
		old := c.value.keys[0]
		d.add(c, "", d.nameOf(target, old.text())+" became "+d.nameOf(target, other), c.value.without(old).with(refAtom(other), ""))
	}
	if len(c.value.keys) != kind.Max() {
		d.add(c, "", "gained "+d.nameOf(target, other), c.value.with(refAtom(other), ""))
	}
}

func (d *damager) keepsAlive(c cell) bool {
	kind, _ := d.schema.Tables[c.table].Columns[c.column].TypeObj.Key.RefType()
	return kind != ovsdb.Weak
}

// takeFromParent makes a move of the damages from first on, if a row that they add to a list can have only one parent.
func (d *damager) takeFromParent(first int, c cell, uuid, target string) {
	for _, holder := range d.holders(uuid) {
		if d.schema.Tables[target].IsRoot || holder.table != c.table || holder.column != c.column {
			continue
		}
		for i := first; i < len(d.damages); i++ {
			d.damages[i].operations = append(d.damages[i].operations, update(holder.table, holder.uuid, holder.column, holder.value.without(refAtom(uuid))))
		}
	}
}

// otherValues lists what may stand in an atom's place. old is empty for a column that is not set.
func (d *damager) otherValues(c cell, kind *ovsdb.BaseType, old atom) (values []atom) {
	switch {
	case len(kind.Enum) > 0:
		for _, word := range kind.Enum {
			values = append(values, textAtom(fmt.Sprint(word)))
		}
		if old == "" {
			values = values[len(values)-1:]
		}
	case kind.Type == ovsdb.TypeBoolean:
		values = []atom{"false", "true"}
	case kind.Type == ovsdb.TypeInteger:
		least, _ := kind.MinInteger()
		most, _ := kind.MaxInteger()
		values = []atom{atom(strconv.Itoa(min(most, 32767)))}
		if old != "" {
			values = append(values, atom(strconv.Itoa(max(least, 0))))
		}
	case kind.Type == ovsdb.TypeString:
		var used []atom
		for _, row := range d.rows[c.table] {
			used = append(used, row[c.column].keys...)
		}
		values = otherStrings(old, used)
		if old != "" && d.schema.Tables[c.table].Columns[c.column].TypeObj.Min() > 0 {
			values = append(values, `""`)
		}
	}
	return slices.DeleteFunc(values, func(value atom) bool { return value == old })
}

// otherStrings returns a string with one of its words changed, in each way, and then what other rows have in its place:
// all of that if it is one of a few words, and otherwise one.
func otherStrings(old atom, used []atom) (values []atom) {
	for _, text := range variants(old.text()) {
		values = append(values, textAtom(text))
	}
	used = slices.DeleteFunc(slices.Clone(used), func(a atom) bool { return a == old || a == `""` })
	slices.Sort(used)
	used = slices.Compact(used)
	if len(used) > 3 {
		at, _ := slices.BinarySearch(used, old)
		used = used[at%len(used):][:1]
	}
	for _, value := range used {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

var words = regexp.MustCompile(`[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|([0-9a-f]{2}:){5}[0-9a-f]{2}|\d+(\.\d+){3}|\b\d+\b|\b(true|false)\b`)

// variants changes each id, MAC, address, number and truth value of a text in turn. A text with none gets a letter more.
func variants(text string) (changed []string) {
	for _, at := range words.FindAllStringIndex(text, 4) {
		changed = append(changed, text[:at[0]]+variant(text[at[0]:at[1]])+text[at[1]:])
	}
	if len(changed) == 0 {
		return []string{text + "x"}
	}
	return changed
}

func variant(word string) string {
	if address, err := netip.ParseAddr(word); err == nil {
		octets, last := address.As4(), 3
		if octets[3] == 0 { // a subnet
			last = 2
		}
		octets[last] ^= 64
		return netip.AddrFrom4(octets).String()
	}
	if number, err := strconv.Atoi(word); err == nil {
		return strconv.Itoa(number + 1)
	}
	if truth, err := strconv.ParseBool(word); err == nil {
		return strconv.FormatBool(!truth)
	}
	if start, is := strings.CutSuffix(word, "0"); is {
		return start + "1"
	}
	return word[:len(word)-1] + "0"
}

func (d *damager) damageMap(c cell) {
	if c.column == "external_ids" {
		d.dropNotes(c)
		return
	}
	used := map[string][]atom{}
	for _, row := range d.rows[c.table] {
		for i, key := range row[c.column].keys {
			used[key.text()] = append(used[key.text()], row[c.column].values[i])
		}
	}
	for _, option := range unsetOptions[c.table+"."+c.column] {
		key, value, _ := strings.Cut(option, "=")
		d.add(c, key, "set to "+value, c.value.with(textAtom(key), textAtom(value)))
	}
	if len(c.value.keys) > 1 {
		d.add(c, "", "cleared", datum{isMap: true})
	}
	for _, name := range sorted(used) {
		key, place := textAtom(name), name
		if words.MatchString(name) { // an address, as in vips
			place = ""
		}
		i := slices.Index(c.value.keys, key)
		if i < 0 {
			value := slices.Min(used[name])
			d.add(c, place, fmt.Sprintf("gained %s=%s", name, value), c.value.with(key, value))
			continue
		}
		old := c.value.values[i]
		d.add(c, place, "lost "+name, c.value.without(key))
		for _, other := range otherStrings(old, used[name]) {
			d.add(c, place, fmt.Sprintf("%s=%s became %s", name, old, other), c.value.with(key, other))
		}
		if place == "" {
			for _, other := range variants(name) {
				d.add(c, place, name+" became "+other, c.value.without(key).with(textAtom(other), old))
			}
		}
	}
}

// dropNotes drops each key of external_ids from one row. OVN does not act on them, so only our own answers can change.
func (d *damager) dropNotes(c cell) {
	for _, key := range c.value.keys {
		if note := c.table + key.text(); !d.notes[note] {
			d.notes[note] = true
			d.add(c, key.text(), "lost", c.value.without(key))
		}
	}
}

// nameOf returns the start of a row's UUID, and what best says which row it is.
func (d *damager) nameOf(table, uuid string) string {
	row := d.rows[table][uuid]
	notes := row["external_ids"]
	name := cmp.Or(notes.get("neutron:port_name"), notes.get("neutron:device_owner"), row["networks"].text(), notes.get("neutron:router_name"),
		notes.get("neutron:network_name"), row["protocol"].text(), row["match"].text(), row["name"].text(), row["logical_ip"].text(), row["nexthop"].text())
	if table == "NAT" {
		name = row["logical_ip"].text()
	}
	return uuid[:4] + "(" + longIDs.ReplaceAllString(name, "$1") + ")"
}

var longIDs = regexp.MustCompile(`([0-9a-f]{4})[0-9a-f]{4}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}`)
