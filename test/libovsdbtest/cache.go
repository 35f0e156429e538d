// Package libovsdbtest keeps a copy of the northbound database with libovsdb's own client and cache. It shares only the
// list of columns with ovnsight's client, so it serves as a check of that, and as its peer in the benchmark.
package libovsdbtest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/ovn-org/libovsdb/client"
	"github.com/ovn-org/libovsdb/model"
	"github.com/ovn-org/libovsdb/ovsdb"

	"ovnsight/ovn/row"
)

const northbound = "OVN_Northbound"

// Tables names, by table, the field of row.Changes that holds all of its rows.
var Tables = map[string]string{
	"NB_Global": "Global", "Load_Balancer": "LoadBalancers", "Load_Balancer_Health_Check": "HealthChecks", "Logical_Router": "Routers",
	"Logical_Router_Port": "RouterPorts", "BFD": "BFDs", "Logical_Router_Static_Route": "Routes", "Logical_Router_Policy": "Policies",
	"NAT": "NATs", "Gateway_Chassis": "GatewayChassis", "HA_Chassis_Group": "ChassisGroups", "HA_Chassis": "GroupChassis", "QoS": "QoS",
	"Logical_Switch": "Switches", "Logical_Switch_Port": "SwitchPorts", "Port_Group": "PortGroups", "ACL": "ACLs", "Address_Set": "AddressSets",
}

// Cache is a client that monitors the tables.
type Cache struct{ client.Client }

// Open returns once the tables have loaded.
func Open(ctx context.Context, remote string) (*Cache, error) {
	bare, err := connect(ctx, remote, nil)
	if err != nil {
		return nil, err
	}
	schema := bare.Schema()
	bare.Close()
	models := map[string]model.Model{}
	for table, field := range Tables {
		models[table] = modelOf(table, field, schema.Table(table))
	}
	c, err := connect(ctx, remote, models)
	if err != nil {
		return nil, err
	}
	var options []client.MonitorOption
	for _, m := range models {
		var fields []any
		for value, i := reflect.ValueOf(m).Elem(), 2; i < value.NumField(); i++ {
			fields = append(fields, value.Field(i).Addr().Interface())
		}
		options = append(options, client.WithTable(m, fields...))
	}
	if _, err := c.Monitor(ctx, c.NewMonitor(options...)); err != nil {
		c.Close()
		return nil, err
	}
	return &Cache{c}, nil
}

func connect(ctx context.Context, remote string, models map[string]model.Model) (client.Client, error) {
	database, err := model.NewClientDBModel(northbound, models)
	if err != nil {
		return nil, err
	}
	c, err := client.NewOVSDBClient(database, client.WithEndpoint(remote), client.WithLogger(new(logr.Discard())))
	if err != nil {
		return nil, err
	}
	return c, c.Connect(ctx)
}

// modelOf makes a struct with the columns that ovnsight reads, in libovsdb's types. Its first field only makes the type
// the table's own, and its second is the UUID.
func modelOf(table, field string, schema *ovsdb.TableSchema) model.Model {
	fields := []reflect.StructField{
		{Name: table, Type: reflect.TypeFor[bool]()}, {Name: "UUID", Type: reflect.TypeFor[string](), Tag: `ovsdb:"_uuid"`},
	}
	rows, _ := reflect.TypeFor[row.Changes]().FieldByName(field)
	for ours := range rows.Type.Elem().Elem().Fields() {
		if column := schema.Column(ours.Tag.Get("ovsdb")); column != nil {
			fields = append(fields, reflect.StructField{Name: ours.Name + "Column", Type: ovsdb.NativeType(column), Tag: ours.Tag})
		}
	}
	// libovsdb insists on the columns of the table's indexes.
	for i, name := range slices.Concat(schema.Indexes...) {
		tag := reflect.StructTag(fmt.Sprintf("ovsdb:%q", name))
		if !slices.ContainsFunc(fields, func(field reflect.StructField) bool { return field.Tag == tag }) {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("Index", i), Type: ovsdb.NativeType(schema.Column(name)), Tag: tag})
		}
	}
	return reflect.New(reflect.StructOf(fields)).Interface()
}

// Columns returns a table's rows by UUID, each by the names of our struct's fields.
func (c *Cache) Columns(table string) map[string]map[string]reflect.Value {
	rows := map[string]map[string]reflect.Value{}
	for id, m := range c.Cache().Table(table).RowsShallow() {
		rows[id] = map[string]reflect.Value{}
		for field, value := range reflect.ValueOf(m).Elem().Fields() {
			if name, found := strings.CutSuffix(field.Name, "Column"); found {
				rows[id][name] = value
			}
		}
	}
	return rows
}
