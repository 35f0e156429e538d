package ovn

// schema is what we need of a database's schema. libovsdb's own type panics on a column that has no type,
// which a damaged file can hold.
type schema struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Cksum   string `json:"cksum"`
	Tables  map[string]struct {
		Columns map[string]struct{} `json:"columns"`
	} `json:"tables"`
}

func (s *schema) has(table, column string) bool {
	_, found := s.Tables[table].Columns[column]
	return found
}

func (s *schema) hasSessionChassis() bool {
	return s.Name == South.facts().schema && s.has("BFD", "chassis_name")
}
