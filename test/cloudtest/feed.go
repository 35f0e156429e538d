package cloudtest

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/cloud/build"
	"ovnsight/ovn/row"
)

// Snapshot builds the cloud afresh, as of Start.
func (c *Cloud) Snapshot() *cloud.Snapshot { return NewFeed(c).Snapshot(Start) }

// Feed tells one builder what has changed in a cloud since it was last asked, as the sources would.
type Feed struct {
	cloud   *Cloud
	builder *build.Builder
	// sent holds the JSON of each row that the builder has, by database, table and UUID.
	sent   map[[2]int]map[row.UUID]string
	listed bool
}

// NewFeed starts with an empty builder.
func NewFeed(c *Cloud) *Feed {
	return &Feed{cloud: c, builder: build.New(), sent: map[[2]int]map[row.UUID]string{}}
}

// Snapshot sends the rows that have changed. It reads the API the first time only: see Reread.
func (f *Feed) Snapshot(now time.Time) *cloud.Snapshot {
	if f.cloud.Hosts != nil && len(f.sent) == 0 {
		f.builder.Restore(cloud.Records{Hosts: f.cloud.Hosts}, true)
	}
	f.sendRows(now)
	if !f.listed {
		f.sendRecords(now)
	}
	return f.builder.Snapshot(now)
}

// Reread is Snapshot with a fresh read of the API.
func (f *Feed) Reread(now time.Time) *cloud.Snapshot {
	f.listed = false
	return f.Snapshot(now)
}

func (f *Feed) sendRows(now time.Time) {
	c := f.cloud
	if c.NB.State != row.Absent {
		f.builder.North(row.Update{Link: c.NB, Changes: f.changes(0, c.North)}, now)
	}
	if c.SB.State != row.Absent {
		f.builder.South(row.Update{Link: c.SB, Changes: f.changes(1, c.South)}, now)
	}
	f.builder.SetAPI(c.API)
}

func (f *Feed) sendRecords(now time.Time) {
	c := f.cloud
	if c.API.State == row.Absent {
		return
	}
	f.listed = true
	f.builder.SetDirectory(*clone(&c.Directory))
	var balancers []*api.BalancerTree
	for _, tree := range c.Balancers {
		tree = clone(tree)
		tree.Read, balancers = now, append(balancers, tree)
	}
	f.builder.SetBalancers(balancers, now)
	var routers []*api.RouterTree
	for _, tree := range c.Routers {
		tree = clone(tree)
		tree.Read, routers = now, append(routers, tree)
	}
	f.builder.SetRouters(routers, now)
	f.builder.SetNetworks(slices.Collect(maps.Values(*clone(&c.Networks))), now)
	f.builder.SetGroups(slices.Collect(maps.Values(*clone(&c.Groups))), now)
}

// changes returns copies of the rows that differ from those sent, and nil for those that have gone.
func (f *Feed) changes(database int, tables row.Changes) row.Changes {
	var changes row.Changes
	from, to := reflect.ValueOf(tables), reflect.ValueOf(&changes).Elem()
	for i := range from.NumField() {
		table, changed := from.Field(i), reflect.MakeMap(from.Field(i).Type())
		rowType := table.Type().Elem()
		sent, present := f.sent[[2]int{database, i}], map[row.UUID]string{}
		for key, value := range table.Seq2() {
			id, _ := reflect.TypeAssert[row.UUID](key)
			present[id] = encode(value.Interface())
			if present[id] != sent[id] {
				fresh := reflect.New(rowType.Elem())
				decode(present[id], fresh.Interface())
				changed.SetMapIndex(key, fresh)
			}
		}
		for id := range sent {
			if present[id] == "" {
				changed.SetMapIndex(reflect.ValueOf(id), reflect.Zero(rowType))
			}
		}
		f.sent[[2]int{database, i}] = present
		to.Field(i).Set(changed)
	}
	return changes
}

func clone[T any](value *T) *T {
	fresh := new(T)
	decode(encode(value), fresh)
	return fresh
}

func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func decode(encoded string, value any) {
	if err := json.Unmarshal([]byte(encoded), value); err != nil {
		panic(err)
	}
}
