package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ovnsight/backend/model/text"
)

// printedTable is a table as ovs-vsctl prints it in JSON.
type printedTable struct {
	Headings []string `json:"headings"`
	Data     [][]cell `json:"data"`
}

// cell is a column's value. Atoms of every type are held as text, and a map has its keys in atoms.
type cell struct{ atoms, values []string }

// printedRow is one row of a table.
type printedRow struct {
	headings []string
	cells    []cell
}

// parseRows reads one line of ovs-vsctl's, which must have a column that only the expected table has.
func parseRows(line []byte, telling string) ([]printedRow, error) {
	var table printedTable
	if err := json.Unmarshal(line, &table, jsontext.AllowInvalidUTF8(true)); err != nil || !slices.Contains(table.Headings, telling) {
		return nil, fmt.Errorf("%.60q is not the table that was asked for", line)
	}
	rows := make([]printedRow, len(table.Data))
	for i, cells := range table.Data {
		if len(cells) != len(table.Headings) {
			return nil, errors.New("a row lacks columns")
		}
		rows[i] = printedRow{table.Headings, cells}
	}
	return rows, nil
}

// UnmarshalJSONFrom reads OVSDB's notation: an atom, ["uuid", id], ["set", [atom...]] or ["map", [[atom, atom]...]].
// In each, the atoms are all the scalars that are not the first of an array of that kind.
func (c *cell) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	top, isMap, isTag := decoder.StackDepth(), false, false
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		switch depth := decoder.StackDepth() - top; {
		case token.Kind() == '{':
			return errors.New("an object is no value of a column")
		case token.Kind() == '[':
			// The arrays of a map's pairs, at depth 3, have no tag. Nor has the list at depth 2.
			isTag = depth == 1 || depth == 3 && !isMap || depth == 4
		case token.Kind() == ']':
		case isTag:
			isMap, isTag = isMap || depth == 1 && token.String() == "map", false
		case isMap && len(c.atoms) > len(c.values):
			c.values = append(c.values, token.String())
		default:
			c.atoms = append(c.atoms, token.String())
		}
		if decoder.StackDepth() == top {
			return nil
		}
	}
}

func (r printedRow) cell(column string) cell {
	if i := slices.Index(r.headings, column); i >= 0 {
		return r.cells[i]
	}
	return cell{}
}

// text is a column's one value, cleaned; it is empty if there is none.
func (r printedRow) text(column string) string {
	if atoms := r.cell(column).atoms; len(atoms) > 0 {
		return shorten(atoms[0])
	}
	return ""
}

func (r printedRow) name(column string) text.Name { return text.Name(r.text(column)) }

// raw is a map's value as the host gave it.
func (c cell) raw(key string) string {
	if i := slices.Index(c.atoms, key); i >= 0 && i < len(c.values) {
		return c.values[i]
	}
	return ""
}

func (c cell) text(key string) string { return shorten(c.raw(key)) }

func (c cell) name(key string) text.Name { return text.Name(c.text(key)) }

func (c cell) number(key string) int64 {
	n, _ := strconv.ParseInt(c.raw(key), 10, 64)
	return n
}
